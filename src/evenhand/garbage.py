"""Slows the garbage collector while a command runs, and leaves the caller's process as it was."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 50_000
_slowed = threading.Lock()


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """At its usual pace it takes a fifth of a short run, and a sixth of one with hundreds of streams open.

    Of commands that overlap, only the first changes the pace, so that none restores what another has set.
    """
    usual = gc.get_threshold()[0]
    if not (0 < usual < _RARELY and _slowed.acquire(blocking=False)):
        yield
        return
    try:
        gc.set_threshold(_RARELY)
        yield
    finally:
        gc.set_threshold(usual)
        _slowed.release()
