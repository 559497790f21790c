"""The first step of a saved model. Saved models name this class, so it must keep its name and its home."""

from collections.abc import Mapping
from typing import Literal, Self

import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin

from evenhand.fix.scrubbing.interface import scrub_texts
from evenhand.settings import Pairs, TableSettings, TableSource
from evenhand.tables.dates import date_readings, read_dates
from evenhand.tables.features import read_feature
from evenhand.tables.labels import read_categories
from evenhand.tables.numbers import Mark, read_numbers
from evenhand.tables.reading import read_table
from evenhand.tables.spelling import label_key

Kind = Literal["number", "category", "text"]

_FEWEST_IN_CATEGORY = 5
_MOST_CATEGORIES = 200
_PLAIN_DATES = ("31.12.2000", "12.31.2000")
"""Each can be read in only one order, which it then imposes on the dates beside it."""


class TableReader(TransformerMixin, BaseEstimator):
    """Picks a model's columns out of a raw table, and reads their cells as they were read in training."""

    plain_dates_: Mapping[str, str] = {}
    """For each column of dates, one in its order of day and month. A few new rows may not show that themselves."""

    def __init__(
        self,
        kinds: dict[str, Kind],
        scrub: bool = False,
        label: Pairs | None = None,
        separator: str | None = None,
        decimal: Mark | None = None,
    ) -> None:
        self.kinds, self.scrub, self.label, self.separator, self.decimal = kinds, scrub, label, separator, decimal

    def fit(self, table: TableSource, labels: object = None) -> Self:
        """Learn which categories get a code, and how dates are written."""
        self.categories_: dict[str, list[str]] = {}
        plain_dates = {}
        for cells in self._columns(table):
            if self.kinds[cells.name] == "category":
                counts = self._labels(cells).alias("label").value_counts().sort("count", "label", descending=True)
                common = counts.filter(pl.col("count") >= _FEWEST_IN_CATEGORY).head(_MOST_CATEGORIES)
                self.categories_[cells.name] = common["label"].to_list()
            elif self.kinds[cells.name] == "number" and (plain := _plain_date(cells)):
                plain_dates[cells.name] = plain
        self.plain_dates_ = plain_dates
        return self

    def transform(self, table: TableSource) -> pl.DataFrame:
        """Numbers, texts, and a code for each category. A rare or new category, like a blank number, is NaN."""
        return pl.DataFrame([self._read(cells) for cells in self._columns(table)])

    def _columns(self, table: TableSource) -> list[pl.Series]:
        source = read_table(table, (), TableSettings())
        columns = {name: name if name in source.columns else source.column(name) for name in self.kinds}
        frame = source.read(list(columns.values()))
        return [frame[column].alias(name) for name, column in columns.items()]

    def _labels(self, cells: pl.Series) -> pl.Series:
        labelled = read_categories(cells, self.label)
        keys = {level: label_key(level) for level in labelled.levels}
        return labelled.values.cast(pl.String).replace(keys).fill_null("")

    def _read(self, cells: pl.Series) -> pl.Series:
        if self.kinds[cells.name] == "text":
            texts = cells.cast(pl.String).fill_null("")
            return scrub_texts(texts) if self.scrub else texts
        if self.kinds[cells.name] == "category":
            values = self._labels(cells).cast(pl.Enum(self.categories_[cells.name]), strict=False).to_physical()
        elif cells.name in self.plain_dates_ and len(date_readings(cells)) > 1:
            values = read_feature(_followed_by(cells, self.plain_dates_[cells.name])).head(-1)
        else:
            values = read_feature(cells, self.label, separator=self.separator, decimal=self.decimal)
            if not values.dtype.is_float():
                values = read_numbers(cells, self.label, separator=self.separator, decimal=self.decimal)
        return values.cast(pl.Float64).fill_null(float("nan"))


def _plain_date(cells: pl.Series) -> str | None:
    if cells.dtype.is_temporal() or (dates := read_dates(cells)) is None:
        return None
    for plain in _PLAIN_DATES:
        if (read := read_dates(_followed_by(cells, plain))) is not None and read.head(-1).equals(dates):
            return plain
    return None


def _followed_by(cells: pl.Series, text: str) -> pl.Series:
    return cells.cast(pl.String).extend_constant(text, 1)
