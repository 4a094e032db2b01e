"""Determinised Monte Carlo search, and the exact solver of the last deal."""
