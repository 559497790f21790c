"""Makes a command from a settings class and a function that measures. Every command goes this one way."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, cast

from evenhand.config import config_text, repeating_flags, with_config
from evenhand.errors import InputError, RunStopped
from evenhand.folder import CONFIG, REPORT_FILES, RESULT, RunFolder
from evenhand.garbage import collecting_rarely
from evenhand.result import Result, check_gate
from evenhand.settings import RunSettings, Settings

if TYPE_CHECKING:
    from evenhand.render.assembly import Analysis

P = ParamSpec("P")
S = TypeVar("S", bound=Settings)
Body = Callable[[S, RunFolder], "Analysis | Result"]
"""What a command does. It returns a `Result` only to draw a stored one again."""


class Variadic(Protocol[P]):
    """A command that takes any number of models or runs. Typing cannot join `*models` to a class's keywords."""

    def __call__(
        self,
        first: object = ..., second: object = ..., third: object = ..., fourth: object = ..., fifth: object = ...,
        sixth: object = ..., seventh: object = ..., eighth: object = ..., ninth: object = ..., tenth: object = ...,
        /,
        *more: P.args,
        **settings: P.kwargs,
    ) -> Result: ...  # fmt: skip


def command(settings_class: Callable[P, S]) -> Callable[[Body[S]], Callable[P, Result]]:
    """A decorator. The function that it makes takes the class's fields, as an editor and `help` both show."""
    kind = cast(type[S], settings_class)

    def decorate(body: Body[S]) -> Callable[P, Result]:
        signature = _signature(kind)
        positional = signature.replace(parameters=[p for p in signature.parameters.values() if p.kind < p.KEYWORD_ONLY])

        words = f"fix {body.__name__}" if body.__module__.startswith("evenhand.fix.") else body.__name__

        def settle(arguments: Sequence[Any], keywords: dict[str, Any]) -> S:
            named = {name: keywords.pop(name) for name in positional.parameters if name in keywords}
            given = {**positional.bind_partial(*arguments, **named).arguments, **keywords}
            try:
                if given.get("config") is not None:
                    stated = {name: value for name, value in given.items() if value is not None}
                    given = with_config(words, kind, stated)
                settings = kind.checked(given)
                check_gate(settings.fail_on, words)
            except InputError:
                discard_results(given.get("junit"), bool(given.get("dry_run")))
                raise
            return settings

        def call(settings: S, always_save: bool = False) -> Result:
            return _carry_out(words, body, settings, always_save)

        @wraps(body, assigned=("__module__", "__name__", "__qualname__"))
        def run(*arguments: Any, **keywords: Any) -> Result:
            with collecting_rarely():
                settings = settle(arguments, keywords)
                if keywords.get("fail_on") and not settings.junit:
                    raise InputError("A function has no exit code. Ask its result, as in result.fails('gap').")
                return call(settings)

        # What a front end needs besides the function itself.
        vars(run).update(__signature__=signature, settings=kind, settle=settle, call=call)
        run.__doc__ = f"{inspect.getdoc(body)}\n\nArgs:\n{_described(kind, signature)}"
        return run

    return decorate


def variadic_command(settings_class: Callable[P, S]) -> Callable[[Body[S]], Variadic[P]]:
    """`command`, for a class with a `Field(init=False)`."""
    return cast(Callable[[Body[S]], Variadic[P]], command(settings_class))


def _carry_out(words: str, body: Body[S], settings: S, always_save: bool) -> Result:
    from evenhand.render.junit import check_junit, write_junit

    junit = Path(settings.junit).expanduser() if settings.junit else None
    if junit:
        check_junit(junit)
    discard_results(junit, _is_dry_run(settings))
    inputs = [path for given in settings.inputs() for path in (given, given / RESULT) if path.exists()]
    with RunFolder(body.__name__, settings.out, inputs, required=always_save) as folder:
        result = conclude(body, settings, folder, words)
    if junit and not _is_dry_run(settings):
        write_junit(result, junit, settings.fail_on)
    return result


def discard_results(junit: object, is_dry_run: bool) -> None:
    """Remove the JUnit file that an earlier run left where this one was told to write."""
    from evenhand.render.junit import discard_junit

    if isinstance(junit, str | Path) and not is_dry_run:
        discard_junit(junit)


def _is_dry_run(settings: Settings) -> bool:
    return isinstance(settings, RunSettings) and settings.dry_run


def conclude(body: Body[S], settings: S, folder: RunFolder, words: str | None = None) -> Result:
    """Measure, assemble and save, with the config of the command that `words` name.

    A run inside another, as in a fix, starts here with a subfolder, and has no config of its own.
    """
    from evenhand.render.assembly import assemble
    from evenhand.render.overview import settle_command
    from evenhand.render.saving import save
    from evenhand.render.statements import THIS_RUN

    def saved(result: Result) -> Result:
        flags = []
        if words and has_config and folder.is_saved:
            with folder.writing(CONFIG) as scratch:
                scratch.write_text(config_text(words, settings, scratch.parent), encoding="utf-8")
            if not settings.revisits:
                flags = repeating_flags(words, type(settings), folder.default_to() / CONFIG, f"{THIS_RUN}/{CONFIG}")
        settle_command(result, flags)
        return save(result, folder)

    # A run that is only read again keeps the config that made it.
    has_config = not folder.revisit(settings.revisits) and words is not None
    folder.check(*REPORT_FILES, *([CONFIG] if has_config else []))
    measured = body(settings, folder)
    if isinstance(measured, Result):
        return saved(measured)
    result = assemble(measured)
    result.provenance = {"seed": settings.seed, "options": settings.stated(), **result.provenance}
    if _is_dry_run(settings):
        return result
    try:
        return saved(result)
    except OSError as error:
        if not (replies := result.provenance.get("replies")):
            raise
        raise RunStopped(
            f"The report could not be written to {folder.path}: {error.strerror}. Its {replies:,} recorded replies "
            "are safe. Run the same command to resume."
        ) from error


def own_classes_first(kind: type[Settings]) -> dict[str, type[Settings]]:
    """Each field's name and the class that declares it, a command's own fields first and the commonest last."""
    declared: dict[str, type[Settings]] = {}
    for base in kind.__mro__:
        for name in inspect.get_annotations(base) if issubclass(base, Settings) else ():
            if name in kind.model_fields:
                declared.setdefault(name, base)
    return declared


def _signature(kind: type[Settings]) -> inspect.Signature:
    parameters = []
    for name in own_classes_first(kind):
        field = kind.model_fields[name]
        if field.init is False:
            parameters.append(Parameter(name, Parameter.VAR_POSITIONAL))
        else:
            position = Parameter.POSITIONAL_OR_KEYWORD if field.kw_only is False else Parameter.KEYWORD_ONLY
            parameters.append(
                Parameter(name, position, default=Parameter.empty if field.is_required() else field.default)
            )
    return inspect.Signature(sorted(parameters, key=lambda parameter: parameter.kind), return_annotation=Result)


def _described(kind: type[Settings], signature: inspect.Signature) -> str:
    entries = (f"{name}: {' '.join(str(kind.model_fields[name].description).split())}" for name in signature.parameters)
    return "\n".join(
        textwrap.fill(entry, 116, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False)
        for entry in entries
    )
