"""The PPO trainer. `learner.py` is the algorithm, and `run.py` the run around it."""
