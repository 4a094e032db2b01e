"""A game with a person at it: what the terminal and the browser both show and do."""
