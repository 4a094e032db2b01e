"""The scripted bots."""
