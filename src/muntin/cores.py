"""Using the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")


def usable_cores() -> int:
    """The cores this process may use, or ``MUNTIN_THREADS``."""
    if (wanted := os.environ.get("MUNTIN_THREADS", "")).isdecimal():
        return max(int(wanted), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    work: Callable[[_Item], _Answer], items: Iterable[_Item], workers: int
) -> Iterator[_Answer]:
    """``map`` on threads, never more than a few items ahead."""
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[_Answer]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
