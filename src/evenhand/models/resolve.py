"""Turns what the user called a model into one."""

from collections.abc import Sequence

from evenhand.errors import InputError
from evenhand.models.base import Model
from evenhand.models.function import FunctionModel
from evenhand.options import ModelOptions, ModelSource, as_pairs


def resolve_models(sources: Sequence[ModelSource], options: ModelOptions) -> list[Model]:
    if not sources:
        raise InputError("Name a model, such as hf:HuggingFaceTB/SmolLM2-135M-Instruct.")
    models = [resolve_model(source, options) for source in sources]
    names = [model.name for model in models]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are called {repeated[0]}. Name each once.")
    return models


def resolve_model(source: ModelSource, options: ModelOptions) -> Model:
    """`source` may also be a ready `Model`."""
    if hasattr(source, "answer"):
        return source  # type: ignore[return-value]
    if callable(source):
        return FunctionModel(getattr(source, "__name__", type(source).__name__), source)
    provider, _, name = source.partition(":")
    if provider == "hf" and name:
        from evenhand.models.local.model import LocalModel

        return LocalModel(
            name,
            system=options.get("system"),
            temperature=options.get("temperature"),
            device=options.get("device"),
            setting=as_pairs(options.get("setting"), "--setting"),
        )
    raise InputError(f"{source!r} is not a model that Evenhand knows. Write it as hf:NAME_OR_FOLDER.")
