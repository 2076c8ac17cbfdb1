"""Sharing numpy's work on batches between the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_MOST_THREADS = 4  # More would mostly wait for Python's lock, each with a batch in memory.


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_threads(work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """As `map`. The caller's thread makes the next batches meanwhile, but only a few ahead."""
    from threadpoolctl import threadpool_limits

    threads = min(cores(), _MOST_THREADS)
    running: deque[Future[Result]] = deque()
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for batch in batches:
            running.append(pool.submit(work, batch))
            if len(running) > threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
