"""The environments: `BatchEnv` with its rows and threads, and PettingZoo's two."""
