"""Gives a log that was made elsewhere the columns that a command expects."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from evenhand.errors import InputError
from evenhand.settings import Pairs, TableSettings, TableSource, as_pairs
from evenhand.tables.json_records import is_indented_json, is_json_file, open_json_records
from evenhand.tables.reading import read_table
from evenhand.tables.spelling import column_key, quoted
from evenhand.tables.table import InputTable, distinct_names

Record = Mapping[str, Any]


def read_log(
    source: TableSource,
    wanted: Sequence[str],
    columns: Pairs,
    settings: TableSettings,
    *,
    spread: Collection[str] = (),
    as_json: Collection[str] = (),
) -> InputTable:
    """The table, with a column for each NAME=PATH, where PATH is a column of its own or a JMESPath into each row.

    Args:
        source: A table, or a JSON log.
        wanted: The columns that it must then have.
        columns: The user's --column.
        settings: The command's.
        spread: Columns in which a list stands for several rows, as with the candidates of one ranking.
        as_json: Columns in which any other list or object becomes JSON text. Elsewhere it is refused.
    """
    paths = {name: str(path) for name, path in as_pairs(columns, "column").items()}
    if not paths:
        if isinstance(source, str | Path) and is_json_file(source) and is_indented_json(source, settings):
            raise InputError(
                f"{Path(source).name} is one JSON document. Say where each column is in its records, as in "
                f"--column {wanted[0]}=vars.{wanted[0]}.",
                option="column",
            )
        return read_table(source, wanted, settings)
    mapped, spreading, nesting = (set(map(column_key, names)) for names in (paths, spread, as_json))
    records: Iterable[Record]
    if isinstance(source, str | Path) and is_json_file(source):
        table, records = open_json_records(source, settings)
    else:
        table = read_table(source, [name for name in wanted if column_key(name) not in mapped], settings)
        records = table.read().iter_rows(named=True)
    finders, rows, keys = {name: _finder(path) for name, path in paths.items()}, [], dict[str, None]()
    providers: dict[str, set[str]] = defaultdict(set)
    for number, record in enumerate(records, 1):
        keys |= dict.fromkeys(record)
        flat = {key: cell for key, cell in record.items() if not (column_key(key) in mapped or _is_nested(cell))}
        found = {name: find(record) for name, find in finders.items()}
        rows += [flat | row for row in _rows(found, spreading, nesting, f"Row {number:,} of {table.name}")]
        if provider := _provider(record):
            providers[_model(flat | found)].add(provider)
    for name, path in paths.items():
        if all(row[name] is None for row in rows):
            raise InputError(
                f"--column {name}={path} finds nothing. Name a column ({quoted(keys)}), or a JMESPath into one.",
                option="column",
                choices=list(keys),
            )
    if pooled := next((names for names in providers.values() if len(names) > 1), None):
        raise InputError(
            f"{table.name} would count {quoted(sorted(pooled))} as one model, in which their gaps could cancel. "
            'Give --column "model=provider.label || provider.id".',
            option="column",
        )
    headers = list(dict.fromkeys(key for row in rows for key in row))
    named = zip(headers, distinct_names(headers), strict=True)
    frame = pl.DataFrame([pl.Series(name, [row.get(key) for row in rows], strict=False) for key, name in named])
    return read_table(replace(table, headers=headers, source=lambda: iter([frame])), wanted, settings)


def _provider(record: Record) -> str | None:
    """Who answered, in a record of promptfoo's. Providers that differ only in their settings share an id."""
    provider = record.get("provider")
    if "promptIdx" in record and isinstance(provider, dict):
        return str(provider.get("label") or provider.get("id"))
    return None


def _model(row: Record) -> str:
    return next((str(cell) for name, cell in row.items() if column_key(name) == "model"), "")


def _is_nested(cell: object) -> bool:
    return isinstance(cell, list | dict)


def _rows(found: Record, spreading: Collection[str], nesting: Collection[str], place: str) -> Iterator[dict[str, Any]]:
    lists = {name: cell for name, cell in found.items() if isinstance(cell, list) and column_key(name) in spreading}
    if len({*map(len, lists.values())}) > 1:
        lengths = ", ".join(f"{len(cells)} for {name}" for name, cells in lists.items())
        raise InputError(f"{place} has lists of different lengths: {lengths}.", option="column")
    for items in zip(*lists.values(), strict=True) if lists else [()]:
        row = {**found, **dict(zip(lists, items, strict=True))}
        if unfit := [name for name, cell in row.items() if _is_nested(cell) and column_key(name) not in nesting]:
            raise InputError(
                f"{place} has a list or an object for {unfit[0]}. Give the path of one value.", option="column"
            )
        yield {name: json.dumps(cell, default=str) if _is_nested(cell) else cell for name, cell in row.items()}


def _finder(path: str) -> Callable[[Record], Any]:
    """It takes a column of that name if the row has one. The JMESPath may call `split(text, separator)`."""
    import jmespath
    from jmespath import functions
    from jmespath.exceptions import JMESPathError

    class Splitting(functions.Functions):
        @functions.signature({"types": ["string"]}, {"types": ["string"]})
        def _func_split(self, text: str, separator: str) -> list[str]:
            return text.split(separator or None)

    key, options = column_key(path), jmespath.Options(custom_functions=Splitting())
    spellings: dict[str, bool] = {}

    def find(record: Record) -> Any:
        for name in record:
            if name not in spellings:
                spellings[name] = column_key(name) == key
            if spellings[name]:
                return record[name]
        try:
            return jmespath.search(path, record, options)
        except JMESPathError:
            return None

    return find
