"""Runs one command: parses its flags, shows its result and picks the exit code."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from cyclopts import App, CycloptsError

from evenhand.cli.flags import command_signature
from evenhand.errors import EvenhandError, InputError
from evenhand.files import fresh_folder

if TYPE_CHECKING:
    from evenhand.result import Result

DONE, GATE_TRIPPED, BAD_INPUT, INCOMPLETE = range(4)


class OutputOptions(TypedDict, total=False):
    json: bool
    """Print the result as JSON, and nothing else, on stdout."""
    fail_on: Literal["gap", "inconclusive"]
    """Exit with 1 if a primary estimate is a gap, or also if one is inconclusive. One that could not be measured
    trips either gate."""


def command_app(name: str, function: Callable[..., "Result"]) -> App:
    def run(*arguments: Any, json: bool = False, fail_on: Any = None, **keywords: Any) -> int:
        given = {key: value for key, value in keywords.items() if value is not None}
        return _conclude(_compute(function, arguments, given), json, fail_on)

    signature = command_signature(function, OutputOptions)
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {key: parameter.annotation for key, parameter in signature.parameters.items()}
    run.__doc__ = (function.__doc__ or "").partition("Args:")[0]
    app = App(name=f"evenhand {name}", version_flags=(), help_format="plaintext", result_action="return_value")
    app.default(run)
    return app


def run_command(name: str, function: Callable[..., "Result"], words: list[str]) -> int:
    try:
        return command_app(name, function)(words, exit_on_error=False, print_error=False) or DONE
    except CycloptsError as error:
        return refuse(f"{error} See: evenhand {name} --help")
    except EvenhandError as error:
        return refuse(str(error), BAD_INPUT if isinstance(error, InputError) else INCOMPLETE)
    except OSError as error:
        return refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (KeyboardInterrupt, _Interrupted):
        return refuse("Interrupted. Run the same command to go on.", INCOMPLETE)


def refuse(message: str, code: int = BAD_INPUT) -> int:
    from evenhand.render.terminal import printable

    sys.stderr.write(f"evenhand: {' '.join(printable(message).split())}\n")
    return code


class _Interrupted(Exception):
    """Ctrl-C, in a form that cyclopts does not turn into its own exit code."""


def _compute(function: Callable[..., "Result"], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> "Result":
    from evenhand.cli.display import showing_progress

    try:
        # A user's function or a library may print, and stdout is for the result alone.
        with showing_progress(), redirect_stdout(sys.stderr):
            result = function(*arguments, **keywords)
    except KeyboardInterrupt:
        raise _Interrupted from None
    return result if result.folder or keywords.get("dry_run") else result.save(fresh_folder(result.audit))


def _conclude(result: "Result", json: bool, fail_on: Any) -> int:
    from rich.console import Console

    from evenhand.render.terminal import summary

    if json:
        sys.stdout.buffer.write(result.model_dump_json().encode() + b"\n")
        sys.stdout.flush()
    else:
        Console(highlight=False).print(summary(result))
    if result.folder:
        (sys.stderr if json else sys.stdout).write(f"Report: {result.folder / 'report.html'}\n")
    if result.incomplete:
        return refuse(f"{result.incomplete} Run the same command to resume.", INCOMPLETE)
    return GATE_TRIPPED if fail_on and result.folder and result.fails(fail_on) else DONE
