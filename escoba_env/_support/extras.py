"""The message for an outside library that isn't installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing(package: str, extra: str) -> Iterator[None]:
    """Turn a missing import in the block into an error that gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}. Install it with: pip install {package} "
            f'(or, in a checkout of escoba-env: pip install ".[{extra}]")',
            name=error.name,
        ) from error
