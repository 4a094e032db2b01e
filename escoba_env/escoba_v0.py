"""Escoba for PettingZoo: `env` and `raw_env` take turns, and `parallel_env` steps all seats."""

from ._envs.aec import EscobaEnv
from ._envs.parallel import EscobaParallelEnv

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = EscobaEnv
parallel_env = EscobaParallelEnv
