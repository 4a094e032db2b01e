"""The parts of the OpenSpiel game. Import them through `escoba_env.openspiel`."""
