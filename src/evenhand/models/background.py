"""Work on a thread or an event loop of our own, which any caller can wait for and Ctrl-C can stop."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def in_thread(function: Callable[[], T]) -> Future[T]:
    """Call a function on a thread that, unlike an executor's, cannot hold up the exit after Ctrl-C."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def call() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[call], daemon=True).start()
    return outcome


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end on our own loop, since a notebook's thread already has one. Ctrl-C cancels it."""
    finished = threading.Event()

    async def run() -> T:
        try:
            return await coroutine
        finally:
            finished.set()

    outcome = asyncio.run_coroutine_threadsafe(run(), _background_loop(os.getpid()))
    try:
        # A wait with no time-out cannot be interrupted on Windows.
        while not finished.wait(0.2):
            pass
    except BaseException:
        outcome.cancel()
        finished.wait(2)
        raise
    return outcome.result()


@cache
def _background_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for the life of the process, because a user's async client stays bound to the first loop that it meets."""
    loop = asyncio.new_event_loop()

    def serve() -> None:
        while True:
            # asyncio passes these up through the loop as well as to the task's caller.
            with suppress(KeyboardInterrupt, SystemExit):
                loop.run_forever()

    threading.Thread(target=serve, name="evenhand requests", daemon=True).start()
    return loop
