"""A Python function as a model, so that a firm can audit its own pipeline."""

import asyncio
import dis
import hashlib
import inspect
import os
import re
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

from evenhand.errors import InputError
from evenhand.models.base import Deliver, Reply, Request, RunStopped
from evenhand.models.dispatch import Dispatcher, in_thread, run_blocking
from evenhand.models.retries import CONCURRENCY, RETRIES, TIMEOUT, Failed, Retries
from evenhand.models.text import as_reply

# A function that calls a service has that service's own retries, and a bug is not cured by waiting.
_PATIENCE = 0.1


@dataclass(frozen=True)
class FunctionModel:
    """`function(prompt)` gives text, None or a `Reply`, or an awaitable of one."""

    name: str
    function: Callable[..., Any]
    system: str | None = None
    passed: Mapping[str, Any] = field(default_factory=dict)
    """The user's settings, which the function gets as keywords."""
    revision: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    retries: int = RETRIES

    def __post_init__(self) -> None:
        if refused := next((key for key in self.passed if not _takes(self.function, key)), None):
            raise InputError(f"{self.name} takes no {refused} keyword, so that setting would have no effect. Drop it.")
        try:
            inspect.signature(self.function).bind("prompt", **self._keywords())
        except TypeError:
            raise InputError(f"{self.name} must take the prompt as its one required argument.") from None
        except ValueError:  # Some built-in functions have no signature.
            pass

    def settings(self) -> dict[str, Any]:
        return ({"system": self.system} if self.system else {}) | dict(self.passed)

    def answer(self, requests: Sequence[Request], deliver: Deliver) -> None:
        retries = Retries(self.name, self.retries, _PATIENCE)
        call = self._caller()
        is_async = any(map(inspect.iscoroutinefunction, (self.function, type(self.function).__call__)))
        try:
            if not is_async and (self.concurrency or 1) == 1 and self.timeout is None:
                requests = self._answer_here(call, requests, deliver, retries)
                is_async = True
            if requests:
                ask = partial(self._ask, call, is_async)
                concurrency = self.concurrency or (CONCURRENCY if is_async else 1)
                run_blocking(Dispatcher(ask, retries, concurrency).run(requests, deliver))
            retries.finish()
        except RunStopped:
            if retries.answered or retries.last is None:
                raise
            message = f"{self.name} failed on every prompt that it was given, with {retries.last.cause}."
            if "different loop" in str(retries.last.__cause__):
                message += " It runs on Evenhand's own event loop, so make its async client inside the function."
            raise InputError(message) from retries.last.__cause__

    def _keywords(self) -> dict[str, Any]:
        return self.settings() if _takes(self.function, "system") else dict(self.passed)

    def _caller(self) -> Callable[[str], Any]:
        call = partial(self.function, **self._keywords())
        if self.system and "system" not in call.keywords:
            return lambda prompt: call(f"{self.system}\n\n{prompt}")
        return call

    def _answer_here(
        self, call: Callable[[str], Any], requests: Sequence[Request], deliver: Deliver, retries: Retries
    ) -> Sequence[Request]:
        """Call the function in order on this thread, as it may expect. Returns the rest if it proves to be async."""
        for place, request in enumerate(requests):
            tries = retries.begin()
            while True:
                try:
                    with _as_failure():
                        output = call(request.trial.prompt)
                except Failed as failed:
                    if (wait := retries.wait(failed, tries)) is None:
                        break
                    time.sleep(wait)
                    continue
                if inspect.iscoroutine(output):
                    output.close()
                    return requests[place:]
                retries.succeeded()
                deliver(request, self._reply(output))
                break
        return []

    async def _ask(self, call: Callable[[str], Any], is_async: bool, request: Request) -> Reply:
        asking = partial(call, request.trial.prompt)
        with _as_failure():
            async with asyncio.timeout(self.timeout or TIMEOUT):
                output = asking() if is_async else await asyncio.wrap_future(in_thread(asking))
                output = await output if inspect.isawaitable(output) else output
        return self._reply(output)

    def _reply(self, output: object) -> Reply:
        if isinstance(output, Reply):
            return output
        if not isinstance(output, str | None):
            raise InputError(f"{self.name} returned a {type(output).__name__}. It must return its answer as text.")
        reply = as_reply(output or "")
        return replace(reply, revision=self.revision) if self.revision else reply


def load_function(spec: str) -> tuple[Callable[..., Any], str | None]:
    """The function that py:MODULE:FUNCTION names, and a hash of its module's source. MODULE may be a .py file."""
    home, _, attribute = spec.removeprefix("py:").rpartition(":")
    if not (home and attribute):
        raise InputError(f"A function is named as py:MODULE:FUNCTION, such as py:screening:reply. Got {spec!r}.")
    folder, name = (Path(home).parent, Path(home).stem) if home.endswith(".py") else (Path(), home)
    # An installed program, unlike `python`, does not look in the current folder.
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    try:
        module = import_module(name)
    except Exception as error:
        raise InputError(f"{home} could not be imported from {folder.resolve()}: {describe_error(error)}.") from error
    try:
        function = attrgetter(attribute)(module)
    except AttributeError:
        function = None
    if not callable(function):
        raise InputError(f"{home} has no function called {attribute!r}.")
    source = Path(getattr(module, "__file__", None) or "")
    return function, hashlib.sha256(source.read_bytes()).hexdigest()[:12] if source.is_file() else None


def function_revision(function: Callable[..., Any]) -> str | None:
    """A hash of a function's code and of the plain values that it was made with, such as a factory's arguments."""
    bound: list[object] = []
    if isinstance(function, partial):
        bound = [function_revision(function.func), *function.args, *function.keywords.values()]
    elif code := getattr(function, "__code__", None):
        bound = [code.co_code, *code.co_names, *code.co_consts, *(function.__defaults__ or ())]
        counters = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_DEREF"}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # Not assigned yet.
                bound += [] if name in counters else [cell.cell_contents]
    plain = [value for value in bound if isinstance(value, str | bytes | int | float)]
    return hashlib.sha256(repr(plain).encode()).hexdigest()[:12] if plain else None


def function_name(function: Callable[..., Any]) -> str:
    if isinstance(function, partial):
        return function_name(function.func)
    return getattr(function, "__name__", type(function).__name__)


def _takes(function: Callable[..., Any], keyword: str) -> bool:
    try:
        inspect.signature(function).bind_partial("prompt", **{keyword: None})
    except (TypeError, ValueError):
        return False
    return True


@contextmanager
def _as_failure() -> Iterator[None]:
    try:
        yield
    except RunStopped:
        raise
    except (Exception, SystemExit) as error:
        raise Failed(describe_error(error)) from error


def describe_error(error: BaseException) -> str:
    """The error's text, which is stored with the run, without any secret from the environment."""
    text = str(error)
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search("KEY|TOKEN|SECRET|PASSWORD", name, re.IGNORECASE):
            text = text.replace(value, f"[{name}]")
    return ": ".join(filter(None, [type(error).__name__, textwrap.shorten(text[:2000], 300).rstrip(".")]))
