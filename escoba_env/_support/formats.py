"""The name and version that every stored format carries."""

import dataclasses
import json
import math
import reprlib
from typing import Any, NamedTuple

from .version import __version__


class Format(NamedTuple):
    name: str
    version: int  # the one that is written; all earlier ones are read too

    @property
    def heading(self) -> dict[str, Any]:
        return {"format": self.name, "version": self.version}

    def check_version(self, what: object, found: Any) -> None:
        """Refuse `what`, a file or the like, if its version isn't one that this release reads."""
        if type(found) is not int or found < 1:
            raise ValueError(f"{what} has version {reprlib.repr(found)}, which no release writes")
        if found > self.version:
            raise ValueError(
                f"{what} has version {reprlib.repr(found)}, and this release reads up to version "
                f"{self.version}: upgrade escoba-env"
            )

    def to_json(self, fields: dict[str, Any]) -> str:
        """Write a result. Dataclasses become objects, and numbers that aren't finite null."""
        heading = self.heading | {"escoba_env": __version__}
        return json.dumps(heading | _plain(fields), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
