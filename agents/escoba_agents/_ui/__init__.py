"""A game with a person in it: what the terminal and the browser both show and do."""
