"""Splitting a kernel's rows over threads."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 256


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Return this process's pool. A forked child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="escoba")


def run_split(work: Callable[[int, int], object], size: int, threads: int) -> None:
    """Call `work(start, stop)` on equal shares of `range(size)`, the first on this thread."""
    edges = [size * i // threads for i in range(threads + 1)]
    pool = _pool(os.getpid())
    others = [pool.submit(work, edges[i], edges[i + 1]) for i in range(1, threads)]
    try:
        work(edges[0], edges[1])
    finally:
        for other in others:
            other.result()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
