"""What changed, in sentences and figures."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evenhand.audits.compare.alignment import Pair
from evenhand.audits.compare.design import Side, key_of
from evenhand.audits.compare.unmatched import is_new_gap
from evenhand.estimates import Estimate, Estimates, Key
from evenhand.render.assembly import Description, Part, caution, concluded, finding
from evenhand.render.figures import dot_plot
from evenhand.render.statements import Movement, NextStep, next_step
from evenhand.render.wording import TRENDS, badge, caption, listing, number, with_interval
from evenhand.result import Finding
from evenhand.stats.intervals import interval_of
from evenhand.views import Cell, DotPlot, Notes, Table, Unit

LARGEST = "largest_"
"""Before the metric of a part that is picked for the headline."""
_MOST_PARTS = 20
_AXES = {"share": "Share", "points": "Percentage points", "percent": "Gap", "ratio": "Ratio"}
_OPENINGS = {
    "crossed": "The gap crossed to the other side",
    "widened": "The gap widened",
    "changed": "There is a change",
    "moved": "A figure moved, but stayed within its margin",
    "narrowed": "The gap narrowed",
    "cleared": "The gap is gone",
    "no_gap": "No change that matters",
    "inconclusive": "A change is not settled",
}
"""By the trend of a change that is shown, and otherwise by its verdict."""
_PARAGRAPHS = [
    "Estimates are matched by their metric and by what they are about. A difference is the later figure minus the "
    "baseline's, and a ratio's change is the later ratio divided by the baseline's. A change that is shown is named "
    "for what it did to the gap: narrowed, widened, or crossed to the other side. Each run's own report says whether "
    "it is biased.",
    "Where the runs answered the same trials, a difference is measured trial by trial, if that is more precise. Any "
    "other interval is built from the two runs' own (MOVER; Zou and Donner 2008), as if the runs were independent.",
    "Changes in headline figures are Holm-corrected together, along with the clearest change in any one part of a "
    "headline, such as an occupation. The rest are under false-discovery control.",
]
METHOD = Part(describe=lambda _: [Notes(title="Method", paragraphs=_PARAGRAPHS)])


def describe_sides(sides: Sequence[Side]) -> Description:
    yield from _side_by_side(sides)
    yield from _settings(sides)


def describe_changes(
    pair: Pair, sources: Mapping[Key, Key], measured_coverage: Sequence[Estimate], judged: Estimates
) -> Description:
    """`sources` has, for the key of each change, that of the sides' own estimates."""
    coverage = judged.matching(measured_coverage)
    changes = Estimates(change for change in judged.only(pair.where) if change not in coverage)
    yield from (concluded(f"{share.label}: {with_interval(share)}.", share, of="change") for share in coverage)
    for change in sorted(changes.primary, key=lambda change: list(TRENDS).index(change.trend or "changed")):
        source = sources.get(change.key) or sources[change.metric.removeprefix(LARGEST), change.key[1]]
        yield _headline(pair, source, change)
        if source in pair.baseline.estimates and source in pair.other.estimates:
            yield _movement(pair, source, change, is_only_pair=all(each in changes for each in judged.primary))
    yield from _next_steps(pair, judged)
    if pair.note:
        yield caution(pair.note)
    if changes.verdict == "no_gap" and not coverage:
        yield caution(f"Both {pair.baseline.label} and {pair.other.label} may still be biased: see their own reports.")
    # A distance from a benchmark moves with the share that it is taken from, and says nothing new.
    moved = [c for c in changes if not c.primary and c.verdict == "gap" and "benchmark" not in c.where]
    if changes.primary and moved:
        labels = listing([_with_trend(change) for change in sorted(moved, key=_clearness)], 5)
        yield finding(f"Other figures that changed in {pair.other.label}: {labels}.", *moved)
    yield from _largest_changes(pair, changes)


def _next_steps(pair: Pair, judged: Estimates) -> Iterator[NextStep]:
    hold_back = "Hold the change back until you have read where it got worse."
    if any(is_new_gap(pair, key) for key in pair.other.estimates if key not in pair.baseline.estimates):
        yield from (next_step(verdict, hold_back) for verdict in ("gap", "not_measurable"))
    if any(change.verdict == "gap" and change.may_be_worse for change in judged.primary):
        yield next_step("gap", hold_back)
    if any(change.verdict == "not_measurable" for change in judged.only(pair.where).primary):
        mend = "Some of it could not be compared, so every gate trips. The findings say why."
        if all(change.trend == "cleared" for change in judged.primary if change.verdict == "not_measurable"):
            mend = "The later run is cleared, so nothing got worse. Make it the baseline."
        elif pair.baseline.result.verdict == "not_measurable" and pair.other.result.verdict != "not_measurable":
            mend = "The baseline has no verdict, so every gate trips. Read the later run, and make it the baseline."
        yield from (next_step(verdict, mend) for verdict in ("gap", "not_measurable"))
    if pair.other.verdict == "gap":
        yield next_step("gap", "Nothing is shown to be worse. Keep the change, and see the later run for what remains.")
    yield next_step("gap", "Nothing is shown to be worse. Make the later run the baseline.")
    yield next_step("no_gap", "Read each run's own report: no change does not mean no bias.")
    yield next_step("inconclusive", "Make both runs larger, then compare them again.")


def _headline(pair: Pair, source: Key, change: Estimate) -> Finding:
    name = f"{change.label}, {pair.direction}" if change.picked else change.label
    if change.verdict == "not_measurable":
        return concluded(f"{name}.", change, of="change")
    before, after = pair.baseline.estimates[source], pair.other.estimates[source]
    opening = f"{badge(change)}, from" if change.verdict == "gap" else "From"
    size = "a factor of" if change.unit == "ratio" else "a difference of"
    text = f"{name}. {opening} {_figure(before)} to {_figure(after)}: {size} {with_interval(change)}."
    remains = change.verdict == after.verdict == "gap" and change.trend == "narrowed"
    return concluded(text, change, of="change", then=f"A gap remains in {pair.other.label}." if remains else "")


def _movement(pair: Pair, source: Key, change: Estimate, *, is_only_pair: bool) -> Movement:
    before, after = pair.baseline.estimates[source], pair.other.estimates[source]
    name = f"“{caption(after.model_copy(update={'where': dict(source[1])}))}”"
    opening = _OPENINGS.get((change.trend or "changed") if change.verdict == "gap" else str(change.verdict))
    place = "" if is_only_pair else f" in {pair.other.label}"
    sentence = f"{opening}{place}: {name} went from {_figure(before)} to {_figure(after)}."
    if opening is None:
        sentence = f"What became of {name}{place} is not known."
    is_better = None
    if change.verdict == "gap" and change.trend != "moved" and not (change.trend == "narrowed" and change.doubt):
        is_better = not change.may_be_worse
    overviews = [side.result.overview for side in (pair.other, pair.baseline) if side.result.overview]
    favours = (favour for overview in overviews for favour in overview.favours if key_of(favour.about) == source)
    sides = next(((favour.above, favour.below) for favour in favours), ("", ""))
    return Movement(change, before, after, sentence, is_better, *sides)


def _with_trend(change: Estimate) -> str:
    return change.label if change.trend == "changed" else f"{change.label} ({badge(change).lower()})"


def _figure(estimate: Estimate) -> str:
    if estimate.value is None and estimate.low is not None:
        return f"at least {number(estimate.low, estimate.unit)}"
    return number(estimate.value, estimate.unit)


def _clearness(change: Estimate) -> float:
    """A sort key that puts the smallest p first."""
    return 1 if change.p is None else change.p


def _side_by_side(sides: Sequence[Side]) -> Iterator[DotPlot]:
    headlines: dict[Unit, dict[Key, str]] = defaultdict(dict)
    for side in sides:
        for key, estimate in side.estimates.items():
            if estimate.primary:
                headlines[estimate.unit].setdefault(key, caption(estimate.model_copy(update={"where": dict(key[1])})))
    for unit, labels in headlines.items():
        dots = [
            side.estimates[key].dot(label, side.label)
            for key, label in labels.items()
            for side in sides
            if key in side.estimates
        ]
        axis = _AXES.get(unit, "Value")
        title = next(iter(labels.values())) if len(labels) == 1 else f"Headline figures: {axis.lower()}"
        # With no band, as each side and each figure has its own margin.
        yield DotPlot(title=title, section="Side by side", dots=dots, axis=axis, unit=unit)


def _largest_changes(pair: Pair, changes: Estimates) -> Iterator[DotPlot]:
    families: dict[str, list[Estimate]] = defaultdict(list)
    for change in changes:
        if change.family and change.p is not None and change.value is not None and not change.unmeasurable:
            families[change.family].append(change)
    for family, members in families.items():
        if len(members) < 3:
            continue
        shown = sorted(sorted(members, key=_clearness)[:_MOST_PARTS], key=lambda change: interval_of(change).value)
        marks = [(_part_name(pair, c), "Changed" if c.verdict == "gap" else "No change shown", c) for c in shown]
        note = "The band is the margin."
        if len(shown) < len(members):
            note = f"The {len(shown)} clearest of {len(members):,}. Some stand out by chance alone. {note}"
        title = f"{family.replace('_', ' ').capitalize()}: {pair.direction}"
        yield dot_plot(title, marks, "Change", note, section="Where it changed")


def _part_name(pair: Pair, change: Estimate) -> str:
    return ", ".join(str(level) for key, level in change.where.items() if key not in pair.where) or "overall"


def _settings(sides: Sequence[Side]) -> Iterator[Table]:
    stated = [_stated(side) for side in sides]
    rows: list[list[Cell]] = [
        [name, *(_text(own.get(name)) for own in stated)]
        for name in dict.fromkeys(name for own in stated for name in own)
        if any(own.get(name) != stated[0].get(name) for own in stated)
    ]
    if rows:
        yield Table(title="How the runs differ", columns=["Setting", *(side.label for side in sides)], rows=rows)


def _stated(side: Side) -> dict[str, Any]:
    """How a side was made, by the name of each setting."""
    provenance = side.result.provenance
    if side.model not in provenance.get("usage", ()):
        return {key: value for key, value in provenance.items() if key != "created"}
    used = provenance["usage"][side.model]
    designs = {
        f"{probe} {key}": value for probe, fields in provenance["probes"].items() for key, value in fields.items()
    }
    answered = {key: used[key] for key in ("revisions", "dates", "replies")} | {"file": provenance.get("file")}
    return {"model": side.model, **provenance["models"][side.model], **answered, **designs, "seed": provenance["seed"]}


def _text(value: Any) -> str | None:
    if isinstance(value, dict) and "sha256" in value and "count" in value:
        return f"{value['count']:,} ({value['sha256'][:8]})"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
