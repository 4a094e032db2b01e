"""Reading the text files that people save, and writing files that are never half there."""

import codecs
import os
from pathlib import Path

from escoba_env._drafts import replacing

MAX_TEXT_FILE = 1 << 20


def read_text(path: str | os.PathLike[str], limit: int = MAX_TEXT_FILE) -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark, with any line endings."""
    with Path(path).open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise ValueError(f"{path} is larger than the limit of {limit:,} bytes")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes | str) -> None:
    with replacing(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)
