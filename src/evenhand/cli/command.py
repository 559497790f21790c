"""Runs one command: parses its flags, shows its result and picks the exit code."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from itertools import pairwise
from typing import Any

from cyclopts import App, CycloptsError

from evenhand.cli.flags import command_signature, introduction
from evenhand.commands import discard_results
from evenhand.errors import EvenhandError, InputError
from evenhand.files import legible
from evenhand.folder import REPORT
from evenhand.result import Result
from evenhand.settings import Gate, Settings

DONE, GATE_TRIPPED, BAD_INPUT, INCOMPLETE = range(4)


def command_app(name: str, function: Callable[..., "Result"]) -> App:
    def run(*arguments: Any, json_: bool = False, **keywords: Any) -> int:
        settings = function.settle(arguments, keywords)  # type: ignore[attr-defined]
        return _show(_compute(function, settings), json_, settings.fail_on)

    signature = command_signature(function)
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {key: parameter.annotation for key, parameter in signature.parameters.items()}
    run.__doc__ = introduction(function)
    app = App(name=f"evenhand {name}", version_flags=(), help_format="plaintext", result_action="return_value")
    app.default(run)
    app["--help"].show = False
    return app


def run_app(name: str, app: App, words: list[str]) -> int:
    try:
        return app(words, exit_on_error=False, print_error=False) or DONE
    except CycloptsError as error:
        discard_results(_value_of("--junit", words), "--dry-run" in words)
        return refuse(f"{error} See: evenhand {name} --help")
    except EvenhandError as error:
        return refuse(str(error), BAD_INPUT if isinstance(error, InputError) else INCOMPLETE)
    except OSError as error:
        return refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (KeyboardInterrupt, _Interrupted):
        return refuse("Interrupted. Run the same command to go on.", INCOMPLETE)


def _value_of(flag: str, words: list[str]) -> str | None:
    """For a command line that could not be parsed."""
    pieces = [piece for word in words for piece in (word.split("=", 1) if word.startswith("--") else [word])]
    return next((value for name, value in pairwise(pieces) if name == flag), None)


def refuse(message: str, code: int = BAD_INPUT) -> int:
    from evenhand.render.wording import printable

    sys.stderr.write(f"evenhand: {' '.join(printable(message).split())}\n")
    return code


class _Interrupted(Exception):
    """Ctrl-C, in a form that cyclopts does not turn into its own exit code."""


def _compute(function: Any, settings: Settings) -> "Result":
    from evenhand.cli.display import showing_progress

    if (out := settings.out) and legible(out) != str(out):
        raise InputError(f"--out {legible(out)} has a character that is not UTF-8. Give another name.", option="out")
    try:
        # A user's function or a library may print, and stdout is for the result alone.
        with showing_progress(), redirect_stdout(sys.stderr):
            return function.call(settings, always_save=True)
    except KeyboardInterrupt:
        raise _Interrupted from None


def _show(result: "Result", json: bool, fail_on: Gate | None) -> int:
    from rich.console import Console

    from evenhand.render.terminal import summary

    if json:
        sys.stdout.buffer.write(result.model_dump_json().encode() + b"\n")
        sys.stdout.flush()
    else:
        Console(highlight=False).print(summary(result), crop=False)
    if result.folder:
        (sys.stderr if json else sys.stdout).write(f"Report: {result.folder / REPORT}\n")
    if result.incomplete:
        return refuse(f"{result.incomplete} Run the same command to resume.", INCOMPLETE)
    return GATE_TRIPPED if fail_on and result.folder and result.fails(fail_on) else DONE
