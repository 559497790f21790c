"""Who each review is about, and which groups to compare. The text itself is read later, a shard at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenhand.audits.language.comparisons import CorpusComparison, choose_comparisons, small_groups, without_remainders
from evenhand.audits.language.copies import people_by_text
from evenhand.audits.language.settings import LanguageSettings, ReviewSettings
from evenhand.audits.language.threads import in_threads
from evenhand.audits.language.writers import Writers, names_writers, with_writers, writer_columns
from evenhand.errors import InputError
from evenhand.estimates import Where, where_key
from evenhand.settings import TableSource, as_list
from evenhand.tables.factors import factor_of
from evenhand.tables.grouping import read_group_columns
from evenhand.tables.labels import NOT_GIVEN
from evenhand.tables.persons import has_repeats, identifier_columns, number_people, person_codes
from evenhand.tables.reading import read_table
from evenhand.tables.table import InputTable

_TEXT_CODE = "\0text"
"""A column name that no table has."""


@dataclass(frozen=True)
class Corpus:
    table: InputTable
    settings: ReviewSettings
    rows: pl.DataFrame
    """One for each review that can be used: its `row` in the table, `person`, `stratum`, `kind` and `size` in bytes.

    A kind is one combination of the group columns' labels. People, strata and kinds are numbered from 0.
    With `writers`, a further column numbers each review's `writer`.
    """
    rows_by_kind: NDArray[np.intp]
    """The table's rows, used or not."""
    comparisons: list[CorpusComparison]
    """Sex first, then the other group columns, then their intersections."""
    too_small: list[str]
    """Groups left out because they could be identified."""
    strata: list[Where]
    """Each stratum's labels in the `within` columns."""
    person_column: str | None
    writers: Writers | None
    hidden: int
    """Rows of a few people that were left out, as their figures would follow from the others'."""
    copies: int
    """Rows that were counted as the person of another row with the same text."""

    @property
    def height(self) -> int:
        return int(self.rows_by_kind.sum())

    @property
    def name(self) -> str:
        return self.table.name if self.table.path else "the reviews"

    @property
    def main(self) -> CorpusComparison:
        return self.comparisons[0]

    @property
    def uncrossed(self) -> list[CorpusComparison]:
        """The comparisons within one group column. Only these are searched for words."""
        return [comparison for comparison in self.comparisons if not comparison.factor.is_crossed]

    @property
    def missing(self) -> int:
        return self.height - self.rows.height

    def provenance(self) -> dict[str, object]:
        return {
            "file": self.table.name,
            "rows": self.height,
            "reviews": self.rows.height,
            "skipped_rows": dict(self.table.skipped),
            "text": list(self.settings.text),
            "group": list(self.settings.group),
            "person": self.person_column,
            "writer": self.writers.column if self.writers else None,
            "within": list(self.settings.within),
        }


def read_corpus(source: TableSource, settings: ReviewSettings) -> Corpus:
    """The corpus, from one pass over a table of reviews."""
    writer = settings.writer if isinstance(settings, LanguageSettings) else None
    named = [*settings.text, *settings.group, *settings.within, *as_list(settings.person), *as_list(writer)]
    table = read_table(source, named, settings)
    columns = [table.column(name) for name in named]
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise InputError(
            f"{repeated[0]!r} is named twice among the columns of text, groups, strata and people. Name it once.",
            option="group",
        )
    texts = [table.column(name) for name in settings.text]
    labels = [table.column(name) for name in (*settings.group, *settings.within)]
    writers = [table.column(writer)] if writer else []
    if isinstance(settings, LanguageSettings) and not writer:
        writers = writer_columns(table, columns)
    identifiers = [table.column(settings.person)] if settings.person else identifier_columns(table, columns + writers)
    frame = _read_labels(table, texts, labels, [*identifiers, *writers])
    if empty := [name for name in texts if not frame[name].max()]:
        raise InputError(f"{empty[0]!r} holds no text. Give the column of reviews as --text.", option="text")
    # Counting one person's reviews as so many people flags words in nearly every corpus.
    person_column = next((name for name in identifiers if settings.person or has_repeats(frame[name])), None)

    def cells(names: Sequence[str]) -> list[pl.Series]:
        return [frame[table.column(name)].alias(name) for name in names]

    group_labels = [labelled for _, labelled in read_group_columns(table, cells(settings.group))]
    kind, kinds = _combine([labelled.values for labelled in group_labels])
    groups = [factor_of(each.name, each, read.is_sex) for each, read in zip(kinds, group_labels, strict=True)]
    has_group = np.any([factor.codes >= 0 for factor in groups], axis=0)
    rows = pl.DataFrame({"size": frame.select(texts).sum_horizontal(), "kind": kind}).with_row_index("row")
    rows, strata = rows.with_columns(stratum=pl.lit(0, pl.UInt32)), list[Where]()
    if settings.within:
        stratum, distinct = _combine([table.categories(column).values for column in cells(settings.within)])
        rows, strata = rows.with_columns(stratum=stratum), distinct.rename(where_key).to_dicts()
    if person_column:
        people = number_people(frame[person_column])
    else:
        people = rows["row"] if settings.copies == "keep" else people_by_text(rows, frame[_TEXT_CODE])
    rows = rows.with_columns(person=people)
    usable = rows.filter(pl.Series(has_group[kind.to_numpy()]) & (pl.col("size") > 0))
    rows = without_remainders(groups, usable, settings.min_cell)
    comparisons, written_by = choose_comparisons(groups, rows, settings), None
    if column := next((name for name in writers if writer or names_writers(frame[name])), None):
        rows, written_by = with_writers(
            rows.with_columns(writer=frame[column].gather(rows["row"])), column, comparisons[0]
        )
    return Corpus(
        table=table,
        settings=settings,
        rows=rows,
        rows_by_kind=np.bincount(kind),
        comparisons=comparisons,
        too_small=small_groups(groups, usable, settings.min_cell),
        strata=strata,
        person_column=person_column,
        writers=written_by,
        hidden=usable.height - rows.height,
        copies=0 if person_column else rows.height - rows["person"].n_unique(),
    )


def joined_text(frame: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Each row's texts as one review, a line each, so that no phrase or negation reaches from one into the next."""
    if len(columns) == 1:
        return frame[columns[0]].cast(pl.String)
    return frame.select(pl.concat_str(map(_written, columns), separator=" \n ", ignore_nulls=True)).to_series()


def _written(column: str) -> pl.Expr:
    """A column's texts, with null for a blank, a number or "N/A"."""
    cell = pl.selectors.by_name(column).as_expr().cast(pl.String)
    blank = cell.str.strip_chars().str.head(12).str.to_lowercase().is_in(list(NOT_GIVEN))
    return pl.when(~blank & cell.str.contains(r"\p{L}")).then(cell)


def _read_labels(
    table: InputTable, texts: Sequence[str], labels: Sequence[str], identifiers: Sequence[str]
) -> pl.DataFrame:
    """The label columns whole, with each text's size in its place: 0 where nothing is written.

    `_TEXT_CODE` is the same for rows with the same texts.
    """
    sizes = [_written(text).str.len_bytes().fill_null(0) for text in texts]
    compact = (pl.selectors.by_name(labels) & pl.selectors.string()).cast(pl.Categorical)

    def shrink(batch: pl.DataFrame) -> pl.DataFrame:
        if nested := [text for text in texts if batch[text].dtype.is_nested()]:
            raise InputError(f"{nested[0]!r} holds lists or objects. It needs one text in each row.", option="text")
        code = batch.select(pl.selectors.by_name(texts).cast(pl.String)).hash_rows().alias(_TEXT_CODE)
        return batch.with_columns(*sizes, compact, code, *(person_codes(batch[name]) for name in identifiers))

    return pl.concat(in_threads(shrink, table.batches([*texts, *labels, *identifiers])))


def _combine(columns: Sequence[pl.Series]) -> tuple[pl.Series, pl.DataFrame]:
    """A number for each row's combination of labels, and the combinations in that order, which is sorted."""
    frame = pl.DataFrame({str(position): labels for position, labels in enumerate(columns)})
    distinct = frame.unique().sort(frame.columns)
    numbered = frame.join(distinct.with_row_index(), frame.columns, "left", nulls_equal=True, maintain_order="left")
    return numbered["index"], distinct.rename(lambda position: columns[int(position)].name)
