"""The version of both packages, and of the wheel."""

__version__ = "2.0.0"
