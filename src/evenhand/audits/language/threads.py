"""Work on a stream of batches side by side. Polars, numpy and scipy all release the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 4
"""Each holds a few hundred megabytes at its peak."""


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Results in order. Unlike `Executor.map` it reads only a little ahead, which bounds the memory."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    running: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
