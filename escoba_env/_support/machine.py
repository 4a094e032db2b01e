"""How much memory and how many cores this process may use."""

import os
from contextlib import suppress
from pathlib import Path

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_size() -> int | None:
    """Return the bytes of physical memory, or a container's lower limit, or None if unknown."""
    limits = []
    with suppress(AttributeError, ValueError, OSError):  # Windows refuses what can't fit by itself
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):
        limits.append(int(_CONTAINER_LIMIT.read_bytes()))
    return min((limit for limit in limits if limit > 0), default=None)


def check_memory(number: int, bytes_each: int, things: str, advice: str) -> None:
    """Refuse what can't fit. The system would grant the arrays, and kill us on first use."""
    memory = memory_size()
    if memory is not None and number * bytes_each > memory:
        raise ValueError(
            f"{number:,} {things} need {number * bytes_each / 2**30:.1f} GiB of memory, and this "
            f"machine has {memory / 2**30:.1f}: {advice}"
        )


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
