"""Agents that play Escoba, and the tools that train and compare them."""

from ._agent import Agent, AgentError
from ._loading import load_agent

__all__ = ["Agent", "AgentError", "load_agent"]
