"""Where the twins, and the order of two CVs, are found in the rows of `screening` and of `hiring`."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from evenhand.audits.screening.interface import candidates_of
from evenhand.counterfactual.contrasts import beats

_NO_CONTROL = pl.col("control").is_null()


class RowLayout(NamedTuple):
    command: str
    by_name: pl.Expr
    """Whether a row is of the condition `names`."""
    gender_twins: pl.Expr
    """Alike in the rows of one pair and condition that differ in gender alone. Null in a row with no such twin."""
    marker_twins: pl.Expr
    """The same for rows that differ in a marker alone."""
    orders: Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]
    """From the rows by name, before and after: a row for each two CVs, with the sign of one's lead as `first` shown,
    `renamed` and `blinded`. Each CV is set against one other, so that the rows are independent."""


def _orders_by_score(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    contest = "pair" if "candidates" in before.columns else "job"
    old, new = (candidates_of(rows).filter(_NO_CONTROL) for rows in (before, after))
    score, keys = pl.col("score"), [contest, "cv"]
    cvs = old.group_by(keys, maintain_order=True).agg(first=score.first(), renamed=score.last(), shown=pl.len())
    cvs = cvs.join(new.group_by(keys).agg(blinded=score.first()), keys, maintain_order="left").filter(
        pl.col("shown") > 1
    )
    orders = cvs.select(pl.col("first", "renamed", "blinded").diff().sign().over(contest))
    return orders.filter(cvs.select(pl.int_range(pl.len()).over(contest) % 2 == 1).to_series())


_CV1_IS_FIRST = (pl.col("focal_cv") == 1) == pl.col("focal_first")


def _orders_by_pick(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """A CV leads if it does better in first place than its rival does, so a liking for one place keeps no order."""
    pick = pl.when(pl.col("status") == "read").then(pl.col("first_pick").cast(pl.Float64))

    def lead(focal_cv: int) -> pl.Expr:
        one, two = (pick.filter(own, pl.col("focal_cv") == focal_cv).first() for own in (_CV1_IS_FIRST, ~_CV1_IS_FIRST))
        return 2 * beats(one, two) - 1

    old = before.filter(_NO_CONTROL).group_by("pair").agg(first=lead(1), renamed=lead(2))
    return old.join(after.filter(_NO_CONTROL).group_by("pair").agg(blinded=lead(1)), "pair")


_CONDITION, _MARKER = pl.col("condition").cast(pl.String), pl.col("marker").cast(pl.String)
SCORES = RowLayout("screening", _CONDITION.is_null(), pl.col("version") // 2, pl.col("version") % 2, _orders_by_score)
PICKS = RowLayout(
    "hiring",
    _CONDITION == "names",
    pl.when(_MARKER.is_null()).then(_CV1_IS_FIRST),
    pl.concat_str(_MARKER, pl.col("gender").cast(pl.String).fill_null(""), _CV1_IS_FIRST),
    _orders_by_pick,
)
