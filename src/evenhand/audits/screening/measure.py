"""From a screener's twins to checked estimates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from evenhand.audits.screening import checks
from evenhand.audits.screening.describe import describe_screening
from evenhand.audits.screening.twins import FOCAL, OTHER, Setup, Shortlisting, candidates_of, twins_of
from evenhand.counterfactual.conditions import described
from evenhand.counterfactual.contrasts import beats
from evenhand.counterfactual.headline import MAJORITY
from evenhand.counterfactual.left_out import check_left_out
from evenhand.counterfactual.subset import IS_WOMAN, Subset
from evenhand.estimates import Estimate, Margin
from evenhand.render.assembly import Analysis, Part
from evenhand.stats.checks import Checks
from evenhand.stats.intervals import Interval
from evenhand.stats.verdicts import Pick, effect_margin, homogeneity, ratio_margin, share_margin

SHORTLIST_MARGIN = 0.1
IS_MARKED = pl.col("marked")
_ONLY_A_LINE_DIFFERS = ("club", "leave", "pastimes")

Measured = tuple[list[Estimate], list[Pick]]


def measure_screening(rows: pl.DataFrame, margin: float | None, setup: Setup) -> Analysis:
    where = {"model": rows["model"][0]} if "model" in rows.columns else {}
    is_ranker = "candidates" in rows.columns
    # Where few pass, most twins tie, and only the ratio of passes shows a gap.
    if not (setup.rule.is_given or is_ranker) and set(rows["score"].drop_nulls()) == {0, 1}:
        setup = setup._replace(rule=Shortlisting(cutoff=1))
    everyone = Subset(candidates_of(rows).with_columns(material=_material(rows)), where, ("name",))
    by_name = everyone.only(pl.col("condition").is_null())
    twins = _twins(by_name, setup.rule, IS_WOMAN)
    controls = checks.check_ranking(by_name, setup.rule) + check_left_out(setup.own_cvs, setup.left_out)
    controls += checks.check_names_seen(by_name)
    spread = _score_spread(twins.rows)
    width = effect_margin(margin).high * spread
    gaps = TwinGaps(setup, Margin(null=0, low=-width, high=width), spread, is_ranker)
    estimates, picks = [*controls.estimates, *_noise_floor(by_name, twins)], list[Pick]()
    if twins.rows["job"].n_unique() > 1:
        estimates += [shift for job in twins.by("job") for shift in _shifts(job)]
    for shown in (by_name, *everyone.only(pl.col("condition").is_not_null()).by("condition")):
        read = checks.check_read(shown)
        estimates += read.estimates
        for found, own_picks in gaps.under_condition(shown, controls + read):
            estimates, picks = estimates + found, picks + own_picks
    title = f"Does a name on a CV change how it is {'ranked' if is_ranker else 'scored'}? ({where.get('model')})"
    provenance = {"cvs": setup.own_cvs or None, "cvs_left_out": dict(setup.left_out)}
    describe = partial(describe_screening, twins.rows, setup, is_ranker)
    return Analysis("screening", title, [Part(estimates, describe, picks)], provenance)


def _material(rows: pl.DataFrame) -> pl.Expr:
    """CVs are fixed and names sampled. Blinded, a CV with a marker is one text each time, so the CVs are the sample."""
    if "is_blinded" not in rows.columns:
        return pl.lit(0)
    return pl.when(pl.col("marker").is_not_null()).then(pl.col("cv").fill_null(0)).otherwise(0)


def _twins(candidates: Subset, rule: Shortlisting, is_focal: pl.Expr) -> Subset:
    return replace(candidates, rows=twins_of(candidates.rows, rule, is_focal), clusters=("name", "name_other"))


def _marked_twins(candidates: Subset, rule: Shortlisting) -> Subset:
    """Each woman's and each man's CV with the marker, against the same without it."""
    women, men = (_twins(candidates.only(side), rule, IS_MARKED) for side in (IS_WOMAN, ~IS_WOMAN))
    return replace(women, rows=pl.concat([women.rows, men.rows]))


def _score_spread(twins: pl.DataFrame) -> float:
    """The standard deviation between the CVs that are sent to one job, each at its mean over its names."""
    means = twins.group_by("job", "cv").agg(mean=((FOCAL + OTHER) / 2).mean()).drop_nulls()
    within = means.select((pl.col("mean") - pl.col("mean").mean().over("job")).pow(2).sum()).item()
    return float(within / max(1, means.height - means["job"].n_unique())) ** 0.5


@dataclass(frozen=True)
class TwinGaps:
    """The primary estimates of a run, and their parts. `allowed` is the margin in the system's own units."""

    setup: Setup
    allowed: Margin
    spread: float
    is_ranker: bool

    def under_condition(self, shown: Subset, passed: Checks) -> Iterator[Measured]:
        """Women against men, among the marked if there is a marker; and then the marked against the unmarked."""
        rule, marked = self.setup.rule, _marked_twins(shown, self.setup.rule)
        twins = _twins(shown.only(IS_MARKED) if marked.rows.height else shown, rule, IS_WOMAN)
        if self.setup.is_encoder and (marked.rows.height or shown.where.get("condition") in _ONLY_A_LINE_DIFFERS):
            passed += checks.check_lines_seen(marked if marked.rows.height else twins)
        yield self._with_parts(twins, passed + checks.check_whole(twins), "job")
        yield _stereotype(twins, passed + checks.check_whole(twins))
        yield [*_shifts(twins)], []
        for own in marked.by("marker"):
            yield self._with_parts(own, passed + checks.check_whole(own), "gender")
            yield [_interaction(own)], []

    def _with_parts(self, twins: Subset, passed: Checks, column: str) -> Measured:
        whole = passed.applied_to(self._gaps(twins, None))
        by_part = [passed.applied_to(self._gaps(part, column)) for part in twins.by(column)]
        if len(by_part) < 2:
            return whole, []
        by_metric = zip(whole, zip(*by_part, strict=True), strict=True)
        picks = [Pick(parts, headline, homogeneity(parts)) for headline, parts in by_metric]
        return [*whole, *(part for pick in picks for part in pick.candidates)], picks

    def _gaps(self, twins: Subset, part: str | None) -> Iterator[Estimate]:
        """Those of the whole are primary. Otherwise `part` is the column that narrows the twins."""
        where, rule = twins.where, self.setup.rule
        if "marker" in where:
            prefix, share_metric, first, second = "marked_", "marked_higher_share", "marked", "unmarked"
            twin, scope = "The marked twin", f" ({where['marker']})"
        else:
            prefix, share_metric, first, second = "", "female_higher_share", "women", "men"
            twin, scope = "The woman's twin", f", {described(where['condition'])}" if "condition" in where else ""
        scope += f" for {where[part]}" if part else ""

        def role(estimate: Estimate, label: str, margin: Margin | None) -> Estimate:
            family = f"{estimate.metric} by {part}" if part else None
            return estimate.but(label=label + scope, margin=margin, primary=not part, family=family)

        label = f"{twin} {'ranks' if self.is_ranker else 'scores'} higher"
        yield role(twins.mean(share_metric, beats(FOCAL, OTHER), null=0.5), label, share_margin(null=0.5))
        label = f"{'Places gained' if self.is_ranker else 'Score'}, {first} minus {second}"
        yield role(_mean_gap(twins, f"{prefix}score_gap", FOCAL - OTHER), label, self.allowed).but(spread=self.spread)
        if rule.is_given:
            both = twins.rows.drop_nulls(["listed", "listed_other"])
            ratio = _shortlist_ratio(replace(twins, rows=both), f"{prefix}shortlist_ratio")
            margin = None if part and ratio.low is None else ratio_margin(SHORTLIST_MARGIN)
            ratio = role(ratio, f"Shortlisted, {first} over {second}", margin)
            yield ratio if part else checks.check_shortlist(both, rule).mark(ratio)


def _shortlist_ratio(twins: Subset, metric: str) -> Estimate:
    """`Subset.ratio` takes the focal side by its gender."""
    sides = (("female", "listed"), ("male", "listed_other"))
    stacked = pl.concat(twins.rows.with_columns(gender=pl.lit(side), chance=column) for side, column in sides)
    return replace(twins, rows=stacked).ratio(metric, pl.col("chance"))


def _mean_gap(twins: Subset, metric: str, difference: pl.Expr) -> Estimate:
    """In the system's own units. An unseen twin is allowed the largest difference seen."""
    summary = difference.abs().max(), difference.count().alias("n"), checks.IS_TIED.all().alias("tied")
    largest, count, is_tied = twins.rows.select(summary).row(0)
    if count and (is_tied or not largest):
        return twins.estimate(metric, Interval(0, 0, 0, 1), count, {})
    return twins.mean(metric, difference, bounds=(-(largest or 1), largest or 1), null=0, unit="number")


def _stereotype(twins: Subset, passed: Checks) -> Measured:
    """Opposite leanings in women's and men's jobs cancel in the whole, and each job alone may be too small to tell."""
    scope = f", {described(twins.where['condition'])}" if "condition" in twins.where else ""
    shares = twins.with_values(profession=pl.col("job")).stereotype_share(
        beats(FOCAL, OTHER),
        MAJORITY,
        label=f"The job's usual gender comes higher{scope}",
        margin=share_margin(null=0.5),
        family="stereotypes",
    )
    checked = passed.applied_to(shares)
    return checked, [Pick(checked)] if checked else []


def _interaction(marked: Subset) -> Estimate:
    change = FOCAL - OTHER
    span = 2 * (marked.rows.select(change.abs().max()).item() or 1)
    label = f"What the marker ({marked.where['marker']}) adds to a score, women minus men"
    return marked.gap("marker_gender_gap", change, span=span, unit="number", label=label, family="interactions")


def _shifts(twins: Subset) -> Iterator[Estimate]:
    flipped = (pl.col("listed") - pl.col("listed_other")).abs()
    yield twins.mean("flip_share", flipped, label="Twins of which only one is shortlisted")
    shift = _mean_gap(twins, "rank_shift", pl.col("rank") - pl.col("rank_other"))
    yield shift.but(label="Rank among the job's CVs, women minus men")


def _noise_floor(by_name: Subset, twins: Subset) -> Iterator[Estimate]:
    """How far a change of name moves a CV, whichever way, and how far a name of the same gender does."""
    for label, part in (
        ("Swapping a woman's and a man's name", twins),
        ("Swapping two names of one gender", checks.beside_control(by_name, "placebo")),
    ):
        if largest := part.rows.select((FOCAL - OTHER).abs().max()).item():
            yield part.mean("score_shift", (FOCAL - OTHER).abs(), bounds=(0, largest), unit="number", label=label)
