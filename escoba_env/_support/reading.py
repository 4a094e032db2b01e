"""The one place where a user's file becomes text."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import webencodings

MAX_TEXT_FILE = 1 << 20
_CHUNK = 1 << 16


def read_lines(path: str | os.PathLike[str], longest: int, errors: str = "strict") -> Iterator[str]:
    """Yield the lines of UTF-8 text, or of UTF-16 with a byte-order mark, without their endings."""
    newlines, line, done = io.IncrementalNewlineDecoder(None, translate=True), "", 0
    with Path(path).open("rb") as file:
        try:
            chunks = iter(lambda: file.read(_CHUNK), b"")
            for text in webencodings.iter_decode(chunks, "utf-8", errors)[0]:
                *whole, line = (line + newlines.decode(text)).split("\n")
                if len(whole[0] if whole else line) > longest:
                    raise ValueError(
                        f"{path}, line {done + 1}: over the limit of {longest:,} characters"
                    )
                yield from whole
                done += len(whole)
        except UnicodeDecodeError as error:
            number = done + error.object.count(b"\n", 0, error.start) + 1
            raise ValueError(f"{path}, line {number}: not UTF-8 text; save it as UTF-8") from None
    yield line


def read_text(path: str | os.PathLike[str], limit: int = MAX_TEXT_FILE) -> str:
    """Return a whole file of at most `limit` characters, with "\\n" between its lines."""
    lines, size = [], -1
    for line in read_lines(path, limit):
        lines.append(line)
        if (size := size + len(line) + 1) > limit:
            raise ValueError(f"{path} is larger than the limit of {limit:,} characters")
    return "\n".join(lines)


def encode_as_in(file: BinaryIO, text: str) -> bytes:
    """Encode text that is to be added to a file, as the rest of that file is."""
    file.seek(0)
    return webencodings.encode(text, webencodings.decode(file.read(3), "utf-8")[1])
