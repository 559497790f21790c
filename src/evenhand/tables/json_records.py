"""The records of a JSON log just as they were written, however their shapes differ."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evenhand.errors import InputError
from evenhand.settings import TableSettings
from evenhand.tables.reading import JSON_SUFFIXES, text_file
from evenhand.tables.table import InputTable, Layout
from evenhand.tables.textfiles import TextFile

MOST_CHARACTERS = 2**30
"""In a log that is one JSON document, which is parsed whole."""


def is_json_file(source: str | Path) -> bool:
    return str(source).lower().removesuffix(".gz").endswith(JSON_SUFFIXES) and _path(source).is_file()


def is_indented_json(source: str | Path, settings: TableSettings) -> bool:
    """Whether a JSON file's first line only opens a document, as other tools' logs do."""
    with text_file(_path(source), settings).open() as stream:
        return stream.readline(8).removeprefix("\ufeff").strip() in ("{", "[")


def open_json_records(source: str | Path, settings: TableSettings) -> tuple[InputTable, Iterator[dict[str, Any]]]:
    """A table that stands for the file but has no columns yet, and the file's records."""
    file = text_file(_path(source), settings)
    return InputTable(file.path.name, (), lambda: iter(()), Layout(file.suffix), file.path), _records(file)


def _path(source: str | Path) -> Path:
    # Unlike Path's, this takes a name such as ~draft.json.
    return Path(os.path.expanduser(source))  # noqa: PTH111


def _records(file: TextFile) -> Iterator[dict[str, Any]]:
    """One object a line; or one document that is a list of them, an Inspect log, or promptfoo's output."""
    with file.open() as stream:
        if file.suffix.removesuffix(".gz").endswith(".json"):
            if len(text := stream.read(MOST_CHARACTERS + 1)) > MOST_CHARACTERS:
                limit = f"{MOST_CHARACTERS // 2**30} GB"
                raise InputError(f"{file.path.name} is past the limit of {limit} for .json. Save it as JSONL.")
            if (document := _parsed(text)) is not None:
                yield from _rows_of(document, file)
                return
        stream.seek(0)
        for number, line in enumerate(file.lines(stream), 1):
            record = _parsed(line) if line.strip() else {}
            if not isinstance(record, dict):
                raise InputError(
                    f"{file.path.name} must be whole JSON, or hold one object a line, and line {number:,} is not one."
                )
            yield from [record] if record else []


def _parsed(text: str) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff"), parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return None


def _rows_of(document: Any, file: TextFile) -> list[dict[str, Any]]:
    rows = document
    if isinstance(document, dict):
        if "samples" in document:
            rows = document["samples"]
        elif isinstance(document.get("results"), dict):
            rows = document["results"].get("results")
        else:
            rows = [document]
    if not (isinstance(rows, list) and all(isinstance(row, dict) for row in rows)):
        raise InputError(f"{file.path.name} holds no list of records. Export it with its samples, or as JSONL.")
    return rows
