"""An audit before and after blinding, without the evenness that blinding makes by construction."""

import json
from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from evenhand.estimates import Estimate, Where
from evenhand.fix.blinding.describe import BY_CONSTRUCTION, SHARES, describe_blinding
from evenhand.fix.blinding.twins import RowLayout
from evenhand.fix.screened import at_stage
from evenhand.fix.stages import STAGES
from evenhand.render.assembly import Analysis, Part
from evenhand.stats.checks import Checks, check_missing
from evenhand.stats.intervals import wilson

KEPT_CONTROLS = (None, "competence")
"""The others change only a name, which blinding removes."""
_FEW_APART = 0.05
"""A rare name that is also a word of the CV must not turn a tie by construction into an all-clear."""


def measure_blinding(rows: pl.DataFrame, audit: Callable[[pl.DataFrame], Analysis], layout: RowLayout) -> Analysis:
    """`audit` measures one stage's rows."""
    where: Where = {"model": rows["model"][0]}
    title = f"Hiding gender from {where['model']}"
    versions = _with_twins(rows)
    before, after = (versions.filter(stage=stage) for stage in STAGES)
    if before.is_empty() or after.is_empty():
        reason = "no blinded CV has been answered yet"
        nothing = Estimate(metric=SHARES[layout.command][0], where=where | {"stage": "after"}, value=None, n=0)
        return Analysis("blind", title, [Part([nothing.but(primary=True, unmeasurable=reason)])])
    even = dict(_even_comparisons(after, layout))
    unblinded = 1 - before.select(pl.col("can_blind").mean()).item()
    checks = check_missing(unblinded, f"{unblinded:.1%} of the CVs could not be blinded", could_undo=False)

    def is_tested(estimate: Estimate) -> bool:
        return (estimate.where.get("condition"), "marker" in estimate.where) not in even

    def checked(estimate: Estimate) -> Estimate:
        if estimate.margin is None:
            return estimate
        return (checks if is_tested(estimate) else Checks(doubts=[BY_CONSTRUCTION], is_final=True)).mark(estimate)

    blinded = audit(after.with_columns(is_blinded=True)).revised(checked)
    has_test = any(estimate.primary and is_tested(estimate) for estimate in blinded.estimates)
    describe = partial(describe_blinding, layout.command, is_tested, unblinded, max(even.values(), default=0))
    parts = [
        at_stage(audit(before), "before"),
        at_stage(blinded, "after", lambda estimate: is_tested(estimate) or not has_test),
        Part([*_agreement(before, after, layout, where)], describe),
    ]
    return Analysis("blind", title, parts, blinded.provenance)


def _with_twins(asked: pl.DataFrame) -> pl.DataFrame:
    """A row for each version of a CV. `text_of` is the trial whose text it has, and so whose reply."""
    rows = []
    for row in asked.with_columns(text_of="trial").iter_rows(named=True):
        twins = json.loads(row.get("stands_for") or "[]")
        rows += [row, *(row | twin | {"trial": f"{row['trial']}={twin['version']}"} for twin in twins)]
    return pl.DataFrame(rows, infer_schema_length=None)


def _even_comparisons(after: pl.DataFrame, layout: RowLayout) -> Iterator[tuple[tuple[str | None, bool], float]]:
    """Each condition whose twins became one text, whether by a marker and not by gender, and the share that did not."""
    versions = after.filter(pl.col("control").is_null()) if "control" in after.columns else after
    condition = pl.when(~layout.by_name).then(pl.col("condition").cast(pl.String))
    for by_marker, twins in ((False, layout.gender_twins), (True, layout.marker_twins)):
        own = versions.filter(twins.is_not_null())
        texts = own.group_by(condition, "pair", twins=twins).agg(pl.col("text_of").n_unique())
        for name, apart in texts.group_by("condition").agg((pl.col("text_of") > 1).mean()).iter_rows():
            if apart <= _FEW_APART:
                yield (name, by_marker), apart


def _agreement(before: pl.DataFrame, after: pl.DataFrame, layout: RowLayout, where: Where) -> Iterator[Estimate]:
    """How often two CVs for one job keep their order: when blinded, and, to compare, when only their names change."""
    by_name = [rows.filter(layout.by_name) for rows in (before, after)]
    if any(rows.is_empty() for rows in by_name):
        return
    orders = layout.orders(*by_name)
    for stage, column in (("before", "renamed"), ("after", "blinded")):
        kept = orders.filter(pl.col("first") != 0).select(pl.col(column) == pl.col("first")).to_series().drop_nulls()
        share = wilson(int(kept.sum()), len(kept))
        yield Estimate.of("rank_agreement", where | {"stage": stage}, share, len(kept), unit="share", method="Wilson")
