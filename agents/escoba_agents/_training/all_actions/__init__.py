"""The learner of our own network: PPO with all-actions advantages."""
