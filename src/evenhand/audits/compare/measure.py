"""The change in each estimate from a baseline, with its interval.

MOVER works on the log scale for ratios. Primary changes are Holm-corrected together, with a fifth of the allowed error
going to the clearest part, and the rest by Benjamini-Hochberg. A headline that an audit picked from many keeps that
correction.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from evenhand.audits.compare.alignment import Pair, align
from evenhand.audits.compare.describe import LARGEST, METHOD, describe_changes, describe_sides
from evenhand.audits.compare.design import Side, pair_up
from evenhand.audits.compare.scales import on_one_scale
from evenhand.audits.compare.unmatched import is_new_gap, is_set_aside, originals, with_new_parts
from evenhand.errors import InputError
from evenhand.estimates import Estimate, Key, Margin, Trend
from evenhand.render.assembly import Analysis, Part
from evenhand.render.wording import caption, listing, with_interval
from evenhand.result import Result
from evenhand.stats.intervals import UNDEFINED, Interval, difference, interval_of, quotient
from evenhand.stats.outcomes import Outcome, outcome_of
from evenhand.stats.verdicts import PARTS_SHARE, Pick, effect_margin, ratio_margin, share_margin, verdict
from evenhand.views import Unit

_MARGINS = {"points": share_margin, "ratio": ratio_margin}
_TRENDS: dict[Outcome, Trend] = {
    "crossed": "crossed",
    "worse": "widened",
    "already_small": "moved",
    "reduced": "narrowed",
    "may_have_crossed": "narrowed",
}


def measure_changes(runs: Mapping[str, Result], margin: float | None) -> Analysis:
    pairs = [with_new_parts(on_one_scale(align(baseline, other))) for baseline, other in pair_up(runs)]
    themes, by_pair = _amplification(runs), [_measure_pair(pair, margin) for pair in pairs]
    for pair, part in zip(pairs, by_pair, strict=True):
        if not (themes.estimates or any(change.primary for change in part.estimates)):
            raise InputError(
                f"{pair.baseline.label} ({pair.baseline.result.audit}) and {pair.other.label} "
                f"({pair.other.result.audit}) share no headline estimate. Compare runs of the same audit.",
                option="runs",
            )
    sides = list({side.label: side for pair in pairs for side in (pair.baseline, pair.other)}.values())
    side_by_side = Part([each for side in sides for each in _own_headlines(side)], lambda _: describe_sides(sides))
    return Analysis(
        "compare",
        f"Comparison of {listing([side.label for side in sides], 4)}",
        [themes, side_by_side, *by_pair, METHOD],
        {"runs": {label: _source(result) for label, result in runs.items()}},
    )


def _amplification(runs: Mapping[str, Result]) -> Part:
    human_run = next((label for label, result in runs.items() if result.audit == "language"), None)
    if human_run is None:
        return Part()
    # Its libraries take longer to load than most comparisons do to run.
    from evenhand.audits.language.interface import amplification

    return amplification(human_run, runs)


def _own_headlines(side: Side) -> list[Estimate]:
    """A side's own primary estimates, for reference. Only changes get a verdict here."""
    blanked = dict.fromkeys(("p", "q", "margin", "unmeasurable", "doubt", "unsettled"))
    unjudged = {**blanked, "primary": False, "picked": False}
    return [
        e.model_copy(update=unjudged | {"where": side.where | e.where}) for e in side.estimates.values() if e.primary
    ]


def _source(result: Result) -> dict[str, str | None]:
    folder = str(result.folder) if result.folder else None
    return {"audit": result.audit, "folder": folder, "created": result.provenance.get("created")}


def _measure_pair(pair: Pair, margin: float | None) -> Part:
    """The change in each estimate. It is primary if either side's estimate is."""
    before, after = pair.baseline.estimates, pair.other.estimates
    primary = {key: estimate for key, estimate in (*before.items(), *after.items()) if estimate.primary}
    copied = originals(pair.baseline) | originals(pair.other)
    unpaired = [key for key, each in primary.items() if is_set_aside(pair, key, each, is_copy=key in copied)]
    headlines = {key: estimate for key, estimate in primary.items() if key not in unpaired}
    # Between different audits only what both measure is compared. Within one, a missing headline is no all-clear.
    keys = list(headlines) if pair.baseline.result.audit == pair.other.result.audit else []
    keys += [key for key in before if key in after and _is_comparable(before[key]) and _is_comparable(after[key])]
    # --margin is in the first headline's unit, so estimates in another unit keep their own.
    unit = next(map(_unit, headlines.values()), None)
    changes = {key: _change(pair, key, key in headlines, margin, unit) for key in dict.fromkeys(keys)}
    compared = pair.coverage * (1 - len(unpaired) / max(len(primary), 1))
    coverage = list(_coverage(pair, compared, list(changes.values())))
    # A headline's parts can move in opposite directions, and leave it where it was.
    parts = [changes[key] for key in _parts_of(pair, [*primary.values(), *copied.values()]) if key in changes]
    if not any(each.primary and (each.verdict == "gap" or each.picked) for each in after.values()):
        # The later run looked at its own parts, and found no gap that could have grown.
        for part in parts:
            if part.trend in ("widened", "crossed") and not part.primary:
                part.trend = "moved"
    told = [change.where for change in changes.values() if change.primary]
    candidates = [part for part in parts if part.p is not None and not (part.where in told or part.unmeasurable)]
    pick = Pick(_clearly_worse(candidates) or candidates, among=len(candidates), prefix=LARGEST)
    sources = {change.key: key for key, change in changes.items()}
    return Part([*changes.values(), *coverage], partial(describe_changes, pair, sources, coverage), [pick])


def _clearly_worse(parts: Sequence[Estimate]) -> list[Estimate]:
    """The parts that got worse even after correction. One that got better must not be picked in their place."""
    correction = len(parts) / PARTS_SHARE
    worse = (part for part in parts if part.may_be_worse)
    return [part for part in worse if part.p is not None and verdict(part.but(q=part.p * correction)) == "gap"]


def _parts_of(pair: Pair, headlines: Sequence[Estimate]) -> list[Key]:
    """The keys of the estimates that have the metric or the family of a headline, such as its occupations."""
    metrics, families = {each.metric for each in headlines}, {each.family for each in headlines if each.family}
    return [key for key, each in pair.baseline.estimates.items() if each.metric in metrics or each.family in families]


def _is_comparable(estimate: Estimate) -> bool:
    """Whether it has a confidence interval, and does not simply grow with the sample as a count does."""
    has_interval = estimate.low is not None or estimate.high is not None
    return has_interval and estimate.unit not in ("count", "p") and not estimate.worst_case


def _unit(estimate: Estimate) -> Unit:
    """The unit of a change in it."""
    return "points" if estimate.unit in ("share", "percent") else estimate.unit


def _change(pair: Pair, key: Key, primary: bool, margin: float | None, margin_unit: Unit | None) -> Estimate:
    before, after = pair.baseline.estimates.get(key), pair.other.estimates.get(key)
    both = [side for side in (before, after) if side]
    either = max(both, key=lambda side: side.primary)
    old, new = (interval_of(side) if side else UNDEFINED for side in (before, after))
    if either.unit == "ratio":
        metric, interval, method = "change", quotient(new, old), "ratio of the two, by MOVER on the log scale"
    else:
        metric, interval, method = "difference", difference(new, old), "MOVER"
        paired = _paired(interval.value, pair.paired.get(key, UNDEFINED))
        if paired.high - paired.low < interval.high - interval.low:
            interval, method = paired, "the probe's own interval, on the differences between shared trials"
    allowed = _margin(both, margin if _unit(either) == margin_unit else None)
    narrowing = {name: level for name, level in either.where.items() if name != "model"}
    label = caption(either.model_copy(update={"where": narrowing, "label": either.label if primary else ""}))
    sides = ((pair.baseline, before), (pair.other, after))
    change = Estimate.of(
        f"{either.metric}_{metric}",
        pair.where | narrowing,
        interval if allowed else interval.untested(),
        min(side.n for side in both),
        missing=sum(side.missing for side in both),
        method=method,
        unit=_unit(either),
        margin=allowed,
        trend=_trend(pair, before, after) if before and after else None,
        unmeasurable=_unmeasurable(pair, before, after, is_overall=primary or narrowing.keys() <= {"benchmark"}),
        doubt=next((f"in {side.label}, {own.doubt}" for side, own in sides if own and own.doubt), None),
    )
    if after and is_new_gap(pair, key):
        news = f"{pair.other.label} has a plain gap here, {with_interval(after)}, and {pair.baseline.label} had none"
        change = change.but(doubt=change.doubt or news) if before else change.but(unmeasurable=news)
    if not primary:
        return change.but(label=label, family=either.metric)
    # A headline that was picked for being extreme tends to fall back by itself, so it keeps its correction.
    comparisons = max(side.comparisons for side in both)
    return change.but(label=f"{label}, {pair.direction}", primary=True, comparisons=comparisons)


def _paired(value: float, on_shared: Interval) -> Interval:
    """A paired interval, stretched to lie about the change in the whole runs too, as they may hold other trials."""
    shift = value - on_shared.value
    reach = Interval(value, on_shared.low + min(shift, 0), on_shared.high + max(shift, 0))
    return difference(reach, Interval(0, 0, 0))


def _trend(pair: Pair, before: Estimate, after: Estimate) -> Trend:
    if (before.unmeasurable or before.doubt) and _is_cleared(pair, after):
        return "cleared"
    # A ratio to a group with no case has only a lower bound, which still tells its side.
    old, new = (each.model_copy(update={"value": each.low}) if each.value is None else each for each in (before, after))
    # Some figures have a margin only while they matter, as a gap in refusals does.
    new = new if new.margin else new.but(margin=old.margin)
    # Whether the change matters is for its verdict to say, so here none is too small.
    return _TRENDS.get(outcome_of(old, new, smallest_change=0), "changed")


def _is_cleared(pair: Pair, after: Estimate) -> bool:
    """Whether the later run is an all-clear on the baseline's own questions, so that no gap can have grown."""
    is_sound = not (after.unmeasurable or pair.mismatch) and pair.coverage == 1
    return is_sound and after.verdict == "no_gap" and pair.other.verdict == "no_gap"


def _unmeasurable(pair: Pair, before: Estimate | None, after: Estimate | None, is_overall: bool) -> str | None:
    if pair.mismatch and is_overall:
        return pair.mismatch
    for side, estimate in ((pair.baseline, before), (pair.other, after)):
        if estimate is None:
            return f"{side.label} has no such estimate"
        if estimate.unmeasurable:
            return f"in {side.label}, {estimate.unmeasurable}"
    return None


def _margin(both: Sequence[Estimate], chosen: float | None) -> Margin | None:
    """The runs' own margin, moved to centre on no change, unless the user chose one. Any share has one."""
    usual = share_margin() if both[0].unit == "share" else None
    own = next((side.margin for side in both if side.margin), usual)
    if own is None:
        return None
    if chosen is not None:
        return _MARGINS.get(_unit(both[0]), effect_margin)(chosen)
    if both[0].unit == "ratio":
        return Margin(null=1, low=own.low / own.null, high=own.high / own.null)
    width = round(max(own.high - own.null, own.null - own.low), 12)
    return Margin(null=0, low=-width, high=width)


def _coverage(pair: Pair, compared: float, changes: Sequence[Estimate]) -> Iterator[Estimate]:
    """The share of the audit that was compared, if not all. Nothing bounds the rest, so it blocks an all-clear."""
    if pair.mismatch:
        # Each headline already says why it cannot be compared, if there is one.
        reason, has_headline = pair.mismatch, any(change.primary for change in changes)
        compared = compared if has_headline else 0
        is_needed = compared < 1
    else:
        # More replies are a resume away, so an unfinished run must not slip through a gate as merely inconclusive.
        unfinished = [side.label for side in (pair.baseline, pair.other) if side.result.incomplete]
        reason = f"the run of {unfinished[0]} is incomplete" if unfinished else ""
        is_needed = compared < 1 or bool(unfinished)
    if is_needed:
        yield Estimate(
            metric="coverage",
            where=pair.where,
            value=compared,
            n=max((change.n for change in changes), default=0),
            primary=True,
            unit="share",
            label=f"Share of the audit that was compared, {pair.direction}",
            margin=Margin(null=1, low=1, high=1),
            unmeasurable=reason or None,
        )
