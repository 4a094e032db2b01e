"""Escoba for PettingZoo."""

from ._aec import EscobaEnv

__all__ = ["env", "raw_env"]

env = raw_env = EscobaEnv
