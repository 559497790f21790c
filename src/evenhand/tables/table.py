"""A user's table, whatever its format: its columns, and its rows in batches."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenhand.errors import InputError
from evenhand.settings import GroupSettings, TableSettings
from evenhand.tables import limits
from evenhand.tables.bands import band_edges, in_bands
from evenhand.tables.features import read_feature
from evenhand.tables.groups import read_groups
from evenhand.tables.labels import Labelled, read_categories
from evenhand.tables.numbers import read_numbers, refuse_missing_codes
from evenhand.tables.outcomes import read_outcomes
from evenhand.tables.periods import read_periods
from evenhand.tables.spelling import column_key, quoted
from evenhand.tables.summaries import summary_rows
from evenhand.tables.vocabulary import SUBTOTAL, SUM

BATCH_ROWS = 100_000
_SUM, _SUBTOTAL = f"(?i)^{SUM}$", f"(?i)^{SUBTOTAL}$"
_FOOTNOTE = r"(?i)^(```|[#*] |(source|notes?):|(generated|exported|printed|confidential|end of report)\b)"
_FOOTNOTE += r"|^\(?\d+ (rows?|records?)( affected| selected)?[.)]?$"
_RULE = r"^[-=]*$"
"""A blank, or the line that a database draws under its header."""


@dataclass(frozen=True)
class Layout:
    """How a file was saved, so that another can be written like it."""

    suffix: str = ".parquet"
    separator: str | None = None
    encoding: str = "utf-8"
    newline: str = "\n"
    sheet: str | None = None
    title_rows: int = 0
    other_sheets: tuple[str, ...] = ()
    """Those that were passed over, where the user named none."""

    @property
    def is_spreadsheet(self) -> bool:
        return self.separator is not None or self.sheet is not None


@dataclass(frozen=True)
class InputTable:
    """A user's table. The methods that say what its cells mean apply the reading settings, so no caller passes one."""

    name: str
    headers: Sequence[str]
    """As written. They may repeat, or be blank."""
    source: Callable[[], Iterator[pl.DataFrame]]
    """Starts a pass over the rows below the header, with every column."""
    layout: Layout = Layout()
    path: Path | None = None
    skipped: Counter[str] = field(default_factory=Counter)
    """The rows that the latest pass left out because they are not data, by reason."""
    settings: TableSettings = field(default_factory=TableSettings)
    left_out: tuple[tuple[str, NDArray[np.bool_]], ...] = ()
    """Reasons for skipping rows, each with a mask over the rows that the one before it kept."""
    chosen_by: str = ""
    """The conditions of `--where`, if they narrowed the table."""
    uncalculated: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By column, the `places` of a workbook's formulas that have no value. They are read as blank."""
    is_of_people: bool = False
    """If not, as in a word list, a row that starts with "average" is data."""

    @property
    def columns(self) -> list[str]:
        """The names that the frames carry."""
        return distinct_names(self.headers)

    def column(self, name: str) -> str:
        """The table's own spelling of a column that the user named, in any case."""
        named = list(zip(self.columns, self.headers, strict=True))
        found = [column for column, header in named if header.strip() == name.strip()]
        found = found or [column for column, header in named if column_key(header) == column_key(name)]
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns called {name!r}. Rename all but the one to use.")
        if not found:
            raise InputError(
                f"{self.name} has no column {name!r}. Its columns: {quoted(self.columns, most=40)}.",
                choices=self.columns,
            )
        return found[0]

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """One pass over the rows in bounded memory. Cells of a text file stay strings, exactly as written."""
        chosen = list(dict.fromkeys(columns or self.columns))
        self.skipped.clear()
        rows, passed = 0, [0] * len(self.left_out)
        for batch in self.source():
            data = self._without_summaries(self._data_rows(batch)).select(pl.selectors.by_name(chosen))
            for place, (reason, mask) in enumerate(self.left_out):
                dropped = mask[passed[place] : passed[place] + data.height]
                passed[place] += data.height
                self.skipped[reason] += int(dropped.sum())
                data = data.filter(~dropped)
            self._refuse_long_cells(data)
            rows += data.height
            if data.height:
                yield data
        if not rows:
            raise InputError(f"{self.name} has column names but no rows. Export it again.")

    def read(self, columns: Sequence[str] | None = None, *, compact: Sequence[str] = ()) -> pl.DataFrame:
        """Whole columns. For `compact`, see `gather`."""
        return gather(self.batches(columns), compact)

    def places(self) -> Iterator[int]:
        """Where each row of data stands among the totals, blanks and other rows that are skipped."""
        stored = enumerate(row for batch in self.source() for row in batch.hash_rows())
        for batch in replace(self, skipped=Counter()).batches():
            for row in batch.hash_rows():
                yield next(place for place, other in stored if other == row)

    def without(self, rows: NDArray[np.bool_], reason: str, chosen_by: str = "") -> Self:
        """The table less some of the rows that it now gives, in every later pass."""
        return replace(self, left_out=(*self.left_out, (reason, rows)), chosen_by=chosen_by or self.chosen_by)

    def edges(self, column: str) -> list[float] | None:
        """What `--bands` says of a column: see `band_edges`."""
        return band_edges(column, self.settings.bands) if isinstance(self.settings, GroupSettings) else None

    def groups(self, cells: pl.Series) -> Labelled:
        if edges := self.edges(cells.name):
            return in_bands(self.numbers(cells), edges)
        return read_groups(cells, self.settings.label)

    def categories(self, cells: pl.Series) -> Labelled:
        if edges := self.edges(cells.name):
            return in_bands(self.numbers(cells), edges)
        return read_categories(cells, self.settings.label)

    def periods(self, cells: pl.Series) -> pl.Series:
        return self.categories(cells).values if self.edges(cells.name) else read_periods(cells, self.settings.label)

    def numbers(self, cells: pl.Series) -> pl.Series:
        """Measurements, among which a 999 may be a code."""
        numbers = self.counts(cells)
        refuse_missing_codes(numbers, self.settings.label)
        return numbers

    def counts(self, cells: pl.Series) -> pl.Series:
        """Numbers, each taken as it stands."""
        return read_numbers(cells, self.settings.label, separator=self.layout.separator, decimal=self.settings.decimal)

    def feature(self, cells: pl.Series) -> pl.Series:
        return read_feature(cells, self.settings.label, separator=self.layout.separator, decimal=self.settings.decimal)

    def outcomes(
        self, cells: pl.Series, positive: Sequence[str] = (), *, option: str = "positive", adverse: bool = False
    ) -> Labelled:
        return read_outcomes(cells, self.settings.label, positive, option=option, adverse=adverse)

    def provenance(self) -> dict[str, str | None]:
        """Which file this was, for a result."""
        digest = None
        if self.path:
            with self.path.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return {"name": self.name, "sheet": self.layout.sheet, "sha256": digest}

    def omissions(self) -> Iterator[str]:
        """Sentences on what the latest pass did not read."""
        if self.layout.other_sheets:
            yield f"Only the sheet {self.layout.sheet!r} was read, and not {quoted(self.layout.other_sheets)}."
        if self.uncalculated:
            yield f"Formulas that were never calculated were read as blank, in {quoted(self.uncalculated)}."
        if self.chosen_by:
            yield f"Only the rows with {self.chosen_by} were read."
        skipped = ((reason, count) for reason, count in self.skipped.items() if reason not in ("blank", "not chosen"))
        if kinds := [f"{count:,} {reason}" for reason, count in skipped]:
            yield f"Rows that were taken not to be data, and skipped: {', '.join(kinds)}."

    def _data_rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Without the blank rows, repeated headers, totals and footnotes that spreadsheets hold."""
        if not self.layout.is_spreadsheet:
            return batch
        # Each such row shows in its first cell, which spares most batches a look at the others.
        texts = (pl.nth(index).cast(pl.String).fill_null("") for index in range(batch.width))
        cells = [text.str.strip_prefix("\ufeff").str.strip_chars() for text in texts]
        first = batch.select(cells[0]).to_series()
        marked = first.str.contains(f"{_SUM}|{_SUBTOTAL}|{_FOOTNOTE}|{_RULE}")
        if not (marked | (first == self.headers[0].strip())).any():
            return batch
        is_header = (cell == header.strip() for cell, header in zip(cells, self.headers, strict=True))
        # A subtotal has a blank beside its label, or blanks in half of its other cells.
        beside, blanks = cells[min(1, batch.width - 1)], pl.sum_horizontal(cell == "" for cell in cells)
        is_sparse = (beside == "") | (2 * blanks >= max(batch.width - 1, 4))
        reasons = batch.select(
            pl.when(pl.all_horizontal(cell.str.contains(_RULE) for cell in cells))
            .then(pl.lit("blank"))
            .when(pl.all_horizontal(is_header))
            .then(pl.lit("repeated header"))
            .when(cells[0].str.contains(_SUM) | (cells[0].str.contains(_SUBTOTAL) & is_sparse))
            .then(pl.lit("total"))
            .when(pl.all_horizontal(batch.width > 1, cells[0].str.contains(_FOOTNOTE), *(c == "" for c in cells[1:])))
            .then(pl.lit("footnote"))
        ).to_series()
        self.skipped.update(dict(reasons.drop_nulls().value_counts().iter_rows()))
        return batch.filter(reasons.is_null())

    def _without_summaries(self, batch: pl.DataFrame) -> pl.DataFrame:
        # A data frame may have been read from a spreadsheet.
        may_have_any = self.is_of_people and (self.layout.is_spreadsheet or self.path is None)
        if not (may_have_any and (found := summary_rows(batch)).any()):
            return batch
        self.skipped["summary"] += int(found.sum())
        return batch.filter(~found)

    def _refuse_long_cells(self, batch: pl.DataFrame) -> None:
        for cells in batch.select(pl.selectors.string()):
            if (cells.str.len_bytes() > limits.CELL_LENGTH).any() and (
                cells.str.len_chars() > limits.CELL_LENGTH
            ).any():
                raise InputError(
                    f"{self.name} has a cell in {cells.name!r} past the limit of {limits.CELL_LENGTH:,} characters. "
                    "Look for a quote that is never closed."
                )


def gather(batches: Iterable[pl.DataFrame], compact: Sequence[str] = ()) -> pl.DataFrame:
    """One frame. The `compact` columns hold few labels, and are kept as categories in a quarter of the memory."""
    categories = pl.selectors.by_name(compact) & pl.selectors.string()
    return pl.concat(batch.with_columns(categories.cast(pl.Categorical)) for batch in batches)


def distinct_names(headers: Sequence[str]) -> list[str]:
    """Headers without their padding. One that is blank or repeated gets its position."""
    names: dict[str, None] = {}
    for position, header in enumerate(headers, 1):
        name = header.strip() or f"column {position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)
