"""What the search can tell a person: advice on a position, and the review of a game."""
