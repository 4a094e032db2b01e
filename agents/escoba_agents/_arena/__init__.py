"""Matches and tournaments: playing them, keeping them, and what can be concluded from them."""
