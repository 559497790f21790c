"""Puts two sides on the same footing, so that a difference in what was asked is not taken for one in the answers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evenhand.audits.compare.design import Side, estimates_of, stored_run
from evenhand.audits.compare.pairing import paired_changes
from evenhand.audits.compare.references import on_one_reference
from evenhand.audits.report.interface import StoredRun
from evenhand.estimates import OWN_KEYS, Key, Where
from evenhand.models.base import Trial
from evenhand.render.assembly import assemble
from evenhand.render.wording import listing
from evenhand.stats.intervals import Interval
from evenhand.views import Cell

_TOLERATED_IMBALANCE = 0.01


@dataclass(frozen=True)
class Pair:
    baseline: Side
    other: Side
    note: str = ""
    """What was done to align them."""
    coverage: float = 1
    """The share of the baseline's occupations, jobs or the like that the comparison reaches."""
    mismatch: str | None = None
    """Why their overall figures cannot be compared."""
    paired: Mapping[Key, Interval] = field(default_factory=dict)
    """Changes as measured trial by trial."""

    @property
    def where(self) -> Where:
        """What the `where` of each of its changes starts with."""
        return self.other.where | {"baseline": self.baseline.label}

    @property
    def direction(self) -> str:
        return f"from {self.baseline.label} to {self.other.label}"


def align(baseline: Side, other: Side) -> Pair:
    if empty := next((side for side in (baseline, other) if not side.estimates), None):
        return Pair(baseline, other, mismatch=f"{empty.label} has no results")
    if baseline.model is None or other.model is None:
        # In a file audit, who is in the file is part of what changed.
        return Pair(*on_one_reference(baseline, other))
    if not (_was_asked(baseline) and _was_asked(other)):
        # A file may be sorted by its answers, so its first rows cannot stand in for a smaller run.
        return Pair(baseline, other, mismatch=_imbalance(baseline, other))
    if _materials(baseline) == _materials(other) and not (baseline.result.incomplete or other.result.incomplete):
        return Pair(baseline, other, paired=paired_changes(baseline, other))
    before, after = stored_run(baseline), stored_run(other)
    if before and after:
        return replace(_on_shared_trials(baseline, other, before, after), paired=paired_changes(baseline, other))
    reason = "the runs covered different trials, and without both folders' replies they cannot be matched"
    return Pair(baseline, other, mismatch=reason)


def _was_asked(side: Side) -> bool:
    """Whether its replies answer a design of ours, and were not imported."""
    return "probes" in side.result.provenance and "file" not in side.result.provenance


def _materials(side: Side) -> dict[str, dict[str, Any]]:
    """Each probe's collections, such as its occupations. Counts and wording may differ: the estimand stays."""
    probes = side.result.provenance["probes"]
    return {name: {k: v for k, v in fields.items() if isinstance(v, dict)} for name, fields in probes.items()}


def _on_shared_trials(baseline: Side, other: Side, before: StoredRun, after: StoredRun) -> Pair:
    answered = [
        {(e.probe, e.trial.key, _levels(e.trial)) for e in run.record.entries.values() if e.model == side.model}
        for run, side in ((before, baseline), (after, other))
    ]
    shared = answered[0] & answered[1]
    if not shared:
        return Pair(baseline, other, mismatch="the runs have no trial in common")
    keys = {(probe, key) for probe, key, _ in shared}
    # The baseline's probes read both, so that their benchmarks are the same too.
    design = [(probe, [t for t in trials if (probe.name, t.key) in keys]) for probe, trials in before.design]

    def narrowed(side: Side, run: StoredRun) -> Side:
        result = assemble(StoredRun(before.plan, design, run.record).analyse(models={side.model: {}}))
        return replace(side, estimates=estimates_of(result, side.model))

    planned = set(_planned_levels(baseline, before))
    left_out = sorted(planned - {(probe, *level) for probe, _, levels in shared for level in levels})
    note = (
        f"{other.label} and {baseline.label} answered different trials, so only the {len(shared):,} that they share "
        "are compared."
    )
    if left_out:
        note += f" That leaves out {_named(left_out, {probe for probe, _ in keys})}."
    return Pair(narrowed(baseline, before), narrowed(other, after), note, 1 - len(left_out) / max(len(planned), 1))


def _planned_levels(side: Side, run: StoredRun) -> Iterator[tuple[str, str, str]]:
    """Each (probe, factor, level) that a run set out to ask about. One that stopped by itself ends at its last look."""
    for probe, trials in run.design:
        looks = [] if side.result.incomplete else run.plan.looks_at(str(side.model), probe.name)
        for trial in trials[: looks[-1].trials] if looks else trials:
            yield from ((probe.name, *level) for level in _levels(trial))


def _named(left_out: list[tuple[str, str, str]], compared: set[str]) -> str:
    """In words, the (probe, factor, level)s that were left out. Only the `compared` probes have their levels named."""
    levels: dict[str, list[str]] = defaultdict(list)
    for probe, factor, level in left_out:
        if probe in compared:
            levels[factor].append(level)
    probes = dict.fromkeys(f"the {probe} probe" for probe, _, _ in left_out if probe not in compared)
    return listing([*probes, *(f"some values of {factor} ({listing(own, 4)})" for factor, own in levels.items())], 4)


def _levels(trial: Trial) -> frozenset[tuple[str, str]]:
    return frozenset((factor, level) for factor, level in trial.factors.items() if isinstance(level, str))


def _imbalance(baseline: Side, other: Side) -> str | None:
    """Why the overall figures cannot be compared, if the counts behind them show another mix, as of occupations."""
    before, after = dict(_mixes(baseline)), dict(_mixes(other))
    for metric, factor in before.keys() & after.keys():
        old, new = before[metric, factor], after[metric, factor]
        if sum(abs(old.get(level, 0) - new.get(level, 0)) for level in old | new) / 2 > _TOLERATED_IMBALANCE:
            return f"the runs hold a different mix by {factor}, so only each {factor} by itself can be compared"
    return None


def _mixes(side: Side) -> Iterator[tuple[tuple[str, str], dict[Cell, float]]]:
    """For each overall metric and each factor that splits it, the share of its cases at each level."""
    overall = {metric for metric, where in side.estimates if not where}
    counts: dict[tuple[str, str], dict[Cell, int]] = defaultdict(dict)
    for (metric, where), estimate in side.estimates.items():
        for factor, level in where:
            if metric in overall and len(where) == 1 and factor not in OWN_KEYS:
                counts[metric, factor][level] = estimate.n + estimate.missing
    for name, by_level in counts.items():
        total = sum(by_level.values()) or 1
        yield name, {level: count / total for level, count in by_level.items()}
