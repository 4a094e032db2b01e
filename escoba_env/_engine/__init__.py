"""Compiled kernels over state arrays: the only place where a rule of the game is written.

Private. The kernels check no bounds, so whoever calls them validates first.
"""
