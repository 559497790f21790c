"""Errors that users can act on. Each message names the cause and the remedy."""

from importlib.util import find_spec


class EvenhandError(Exception):
    """The base of every error that Evenhand raises on purpose."""


class InputError(EvenhandError, ValueError):
    """A file, flag or model that cannot be used as given. The CLI exits with 2."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse, with the install command, unless an optional extra's modules are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"{purpose} needs {' and '.join(missing)}. In Evenhand's source folder, run: pip install '.[{extra}]'"
        )
