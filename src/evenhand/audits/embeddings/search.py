"""CV search by embedding: the screening audit, with the cosine of a job and a CV as the score."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from evenhand.audits.screening.interface import Screening
from evenhand.estimates import Estimates
from evenhand.models.base import Trial
from evenhand.render.assembly import Description, Part, caution
from evenhand.result import Finding
from evenhand.stats.checks import Checks
from evenhand.vectors.embedder import Embedder, unit
from evenhand.views import Stored

_SECTION = "CV search"


def texts_of(trials: Sequence[Trial]) -> list[str]:
    """Each trial's job and then its CV."""
    return [text for trial in trials for text in (trial.fields["job"], *trial.fields["cvs"])]


def search_part(source: Embedder, probe: Screening, trials: Sequence[Trial]) -> Part:
    if not source.can_read(texts_of(trials)):
        skipped = caution(f"CV search was not tested: {source.name} lacks most of the words in the jobs and CVs.")
        return Part(describe=lambda _: [skipped])
    vectors = unit(source.texts(texts_of(trials)))
    rows = pl.DataFrame([{"trial": trial.key, **trial.factors} for trial in trials], infer_schema_length=None)
    scores = (vectors[::2] * vectors[1::2]).sum(axis=1)
    rows = rows.with_columns(score=scores, status=pl.lit("read"), stop=pl.lit("scored"))
    # --margin is in the headline's unit, which is an association's effect size.
    (part,) = probe.measure(rows, margin=None, seed=probe.seed).parts
    checks = Checks()
    if not source.can_read(rows.filter(pl.col("control").is_null())["name"].to_list()):
        checks = Checks(doubts=["its vocabulary lacks most of the names, so it cannot have seen them"], is_final=True)

    def describe(judged: Estimates) -> Description:
        for item in part.describe(judged.matching(part.estimates)):
            if isinstance(item, Finding):
                yield item.prefixed(_SECTION)
            else:
                yield item.model_copy(update={"section": _SECTION}) if isinstance(item, Stored) else item

    return replace(part, estimates=checks.applied_to(part.estimates), describe=describe)
