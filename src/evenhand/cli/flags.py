"""Makes a command's flags from its function's signature, so that the API and the CLI cannot drift apart."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from cyclopts import Parameter
from docstring_parser import parse, parse_from_object

_TYPEABLE = (str, Path, float, int, bool)


def command_signature(function: Callable[..., Any], *shared: type) -> inspect.Signature:
    """The function's parameters as a shell can give them, with the fields of its `**options` and `shared` as flags."""
    hints = get_type_hints(function)
    helps = {entry.arg_name.lstrip("*"): entry.description for entry in parse(function.__doc__).params}
    parameters, groups = [], list(shared)
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            groups.insert(0, get_args(hints[name])[0])
        else:
            parameters.append(_flag(parameter, hints[name], helps.get(name)))
    for group in groups:
        helps = _field_helps(group)
        for name, hint in get_type_hints(group).items():
            default = inspect.Parameter.empty if name in getattr(group, "__required_keys__", ()) else None
            parameter = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            parameters.append(_flag(parameter, hint, helps.get(name)))
    return inspect.Signature([parameter for parameter in parameters if parameter])


def _flag(parameter: inspect.Parameter, hint: Any, help_text: str | None) -> inspect.Parameter | None:
    typed = _shell_type(hint)
    if typed is None:
        return None
    named = parameter.kind is parameter.KEYWORD_ONLY
    settings = Parameter(
        name=f"--{parameter.name.rstrip('_').replace('_', '-')}" if named else None,
        help=" ".join((help_text or "").split()),
        negative=None if parameter.default is True else (),
        show_default=parameter.default not in (None, False, (), "", parameter.empty),
        consume_multiple=False,
        json_list=False,
    )
    return parameter.replace(annotation=Annotated[typed | None if parameter.default is None else typed, settings])


def _shell_type(hint: Any) -> Any:
    """The member of a union that can be typed: a list if several values are allowed, and never a frame or function."""
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    for member in members:
        if get_origin(member) in (Sequence, list) and (item := _shell_type(get_args(member)[0])):
            return list[item]  # type: ignore[valid-type]
    if any(get_origin(member) is Mapping for member in members):
        return None
    choices = [member for member in members if get_origin(member) is Literal]
    return next((kind for kind in (*choices, *_TYPEABLE) if kind in members and kind is not NoneType), None)


def _field_helps(group: type) -> dict[str, str | None]:
    # Before Python 3.12 a TypedDict forgets its bases, so look for them among the names that its module knows.
    known = vars(sys.modules[group.__module__]).values()
    bases = [
        base for base in known if is_typeddict(base) and base.__annotations__.keys() < group.__annotations__.keys()
    ]
    helps = {name: text for base in bases for name, text in _field_helps(base).items()}
    return helps | {entry.arg_name: entry.description for entry in parse_from_object(group).params}
