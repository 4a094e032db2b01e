"""The parts of `escoba_env.records`."""
