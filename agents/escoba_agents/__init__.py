"""Agents that play Escoba, and the tools that train and compare them."""

import lazy_loader

from escoba_env import __version__ as __version__

# The names are those of `__init__.pyi`. Each loads on first use, so that torch loads only to train.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
