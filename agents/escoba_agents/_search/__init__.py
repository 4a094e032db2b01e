"""Determinised Monte Carlo search, and the exact solvers of the last two deals."""
