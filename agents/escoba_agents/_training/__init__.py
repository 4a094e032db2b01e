"""A training run: its settings, folder, checkpoints and curve. Each learner has a folder."""
