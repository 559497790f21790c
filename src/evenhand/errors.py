"""Errors that users can act on. Each message names the cause and the remedy."""

from collections.abc import Iterable
from importlib.util import find_spec


class EvenhandError(Exception):
    """The base of every error that Evenhand raises on purpose."""


class InputError(EvenhandError, ValueError):
    """A file, flag or model that cannot be used as given. The CLI exits with 2.

    Attributes:
        option: The keyword that settles it, such as "decimal", if there is one.
        choices: The values to choose among, where they are known. For "label", the labels that are in doubt.
        column: The user's column that it is about, if it is about one.
        meanings: What each label in doubt may be said to mean.
    """

    def __init__(
        self,
        message: str,
        *,
        option: str | None = None,
        choices: Iterable[str] = (),
        column: str | None = None,
        meanings: Iterable[str] = (),
    ) -> None:
        super().__init__(message)
        self.option, self.choices, self.column, self.meanings = option, tuple(choices), column, tuple(meanings)


class MissingArgument(InputError, TypeError):
    """An argument that neither the call nor its config file gives."""


class PromptTooLong(InputError):
    """A prompt that is longer than the model reads."""


class RunStopped(EvenhandError):
    """A model cannot go on for now. What it delivered is kept, and the same command resumes. The CLI exits with 3."""


def flag_of(option: str) -> str:
    """A keyword as the command line spells it: min_cell is --min-cell, and from_ is --from."""
    return f"--{option.rstrip('_').replace('_', '-')}"


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse, with the install command, unless an optional extra's modules are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"{purpose} needs {' and '.join(missing)}. In Evenhand's source folder, run: pip install '.[{extra}]'"
        )
