"""One seat against bots, for Gymnasium and Stable-Baselines3."""
