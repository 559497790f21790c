"""Turns what the user named as a source of vectors into one."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from evenhand.errors import InputError
from evenhand.folder import RunFolder
from evenhand.settings import CallSettings
from evenhand.vectors.embedder import Embedder, WordVectors
from evenhand.vectors.fasttext import MAGIC, FastTextModel
from evenhand.vectors.settings import SourceSettings
from evenhand.vectors.vector_files import ListedVectors, VectorFile, reading

_WORDS_THAT_SHOW_CASE = 20_000
_PREFIXED = re.compile(r"\w{2,}:")
"""A model's name starts so. One letter would be a Windows drive."""


def open_source(settings: SourceSettings, folder: RunFolder) -> Embedder:
    """A model, whose calls the folder records, or else the fixed vectors of a file or a mapping.

    What calls a model is imported only for one, so that reading a file starts at once.
    """
    source = settings.source
    if (model := _as_model(source)) is not None:
        from evenhand.vectors.recorded import RecordedEncoder

        vectors: Embedder = RecordedEncoder(model, settings, folder)
    elif isinstance(source, str | Path):
        vectors = file_vectors(open_vector_file(Path(source).expanduser()))
    else:
        vectors = _mapped_vectors(source)
    _refuse_idle_options(vectors, settings)
    return vectors


def _as_model(source: object) -> object | None:
    """The source as `resolve_models` takes it, or None if it is a file or a mapping."""
    if not isinstance(source, str | Path):
        return source if callable(source) or hasattr(source, "encode") else None
    path = Path(source).expanduser()
    if path.is_dir():
        return f"hf:{source}"
    return str(source) if _PREFIXED.match(str(source)) and not path.is_file() else None


def _refuse_idle_options(vectors: Embedder, settings: SourceSettings) -> None:
    if settings.layer is not None and vectors.layer is None:
        raise InputError("--layer needs a local model, written as hf:NAME_OR_FOLDER.", option="layer")
    if not isinstance(vectors, WordVectors):
        return
    if settings.template:
        raise InputError("--template has no effect on word vectors, which have no context. Drop it.", option="template")
    if settings.given(CallSettings):
        from evenhand.models.resolve import check_options

        check_options([], settings)


def open_vector_file(path: Path) -> VectorFile:
    if not path.is_file():
        raise InputError(
            f"{path} does not exist. Give a vector file, a model as hf:NAME_OR_FOLDER, or an endpoint as openai:NAME."
        )
    with reading(path) as file:
        is_fasttext = file.read(len(MAGIC)) == MAGIC
    return FastTextModel.open(path) if is_fasttext else ListedVectors.open(path)


def file_vectors(file: VectorFile) -> WordVectors:
    return WordVectors(file.path.name, file.read, _has_capitals(file.first_words(_WORDS_THAT_SHOW_CASE)), file)


def _has_capitals(words: Collection[str]) -> bool:
    return any(word.istitle() and word.isalpha() for word in words)


def _mapped_vectors(source: Any) -> WordVectors:
    # gensim's KeyedVectors look words up like a mapping, but list them under another name.
    vocabulary = getattr(source, "key_to_index", source)
    if not (hasattr(vocabulary, "keys") and all(isinstance(word, str) for word in vocabulary)):
        raise InputError(
            f"Cannot take vectors from this {type(source).__name__}. Give a path, a function, or a mapping from words "
            "to vectors, such as dict(zip(words, matrix))."
        )
    return WordVectors(
        "vectors", lambda words: {word: source[word] for word in words if word in vocabulary}, _has_capitals(vocabulary)
    )
