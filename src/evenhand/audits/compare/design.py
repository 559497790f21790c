"""What is compared with what: runs split by model, and each paired with its baseline."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evenhand.audits.report.interface import StoredRun, load_run
from evenhand.errors import InputError
from evenhand.estimates import Estimate, Estimates, Key, Verdict, Where
from evenhand.folder import PLAN, RESULT
from evenhand.render.assembly import assemble
from evenhand.result import Result, Subject


@dataclass(frozen=True)
class Side:
    """One model of a run, or the whole of a run that has no models."""

    label: str
    where: Where
    result: Result
    model: str | None
    estimates: Mapping[Key, Estimate]
    """By a key that leaves out the model."""

    @property
    def verdict(self) -> Verdict | None:
        return Estimates(self.estimates.values()).verdict


def load_runs(runs: Sequence[str | Path | Result]) -> dict[str, Result]:
    """The results by label: the folder's name, or as much more as tells them apart."""
    if any(isinstance(run, list | tuple) for run in runs):
        raise InputError("Give each run as its own argument, as in compare(*runs).", option="runs")
    results = [_migrated(run if isinstance(run, Result) else _load(Path(run))) for run in runs]
    if unfit := next((r for r in results if r.audit == "compare" or r.provenance.get("dry_run")), None):
        raise InputError(
            f"{unfit.folder or unfit.title} is a comparison or a dry run. Give the runs of an audit.", option="runs"
        )
    labels = [r.folder.resolve().name if r.folder else f"run {place}" for place, r in enumerate(results, 1)]
    if len(set(labels)) < len(labels):
        labels = [str(result.folder or label) for result, label in zip(results, labels, strict=True)]
    if len(set(labels)) < len(labels):
        labels = [f"{label} ({place})" for place, label in enumerate(labels, 1)]
    return dict(zip(labels, results, strict=True))


def _load(path: Path) -> Result:
    if (path / PLAN).exists() and not (path / RESULT).exists():
        # It was killed before it wrote a report.
        return assemble(load_run(path).analyse()).model_copy(update={"folder": path})
    return Result.load(path)


def _migrated(result: Result) -> Result:
    """The result with what format 1 told only by a metric's name set in the fields that now tell it."""
    if result.format > 1:
        return result
    estimates = [estimate.model_copy() for estimate in result.estimates]
    for estimate in estimates:
        estimate.picked = estimate.metric in ("clearest_term_ratio", "clearest_theme_ratio")
        estimate.worst_case = estimate.metric == "male_share_bounds"
        if estimate.metric == "male_share_benchmarked":
            estimate.family = f"occupations of {estimate.where['model']}"
    return result.model_copy(update={"estimates": estimates})


def estimates_of(result: Result, model: str | None) -> dict[Key, Estimate]:
    return {key_of(each): each for each in result.estimates if model is None or each.where.get("model") == model}


def key_of(estimate: Estimate | Subject) -> Key:
    """Its key without the model, by which two sides' estimates are matched."""
    return estimate.metric, frozenset(item for item in estimate.where.items() if item[0] != "model")


def stored_run(side: Side) -> StoredRun | None:
    """A side's plan and replies, if its folder has them and they can be read again with none of the user's code."""
    try:
        run = load_run(side.result.folder) if side.result.folder else None
    except InputError:
        return None
    return run if run and run.record.entries and not run.plan.answer_is_code else None


def pair_up(runs: Mapping[str, Result]) -> list[tuple[Side, Side]]:
    """(baseline, other) pairs. A model that the first run also holds meets itself; any other meets the first side."""
    sides = _labelled([side for label, result in runs.items() for side in _split(label, result, len(runs) > 1)])
    if len(sides) < 2:
        raise InputError(
            "There is nothing to compare. Give two run folders, or one that holds several models.", option="runs"
        )
    first_run = {side.model: side for side in sides if side.where.get("run") == sides[0].where.get("run")}
    later = sides[len(first_run) :]
    if any(side.model in first_run for side in later):
        return [(first_run.get(side.model, sides[0]), side) for side in later]
    return [(sides[0], side) for side in sides[1:]]


def _split(label: str, result: Result, several: bool) -> list[Side]:
    """A side for each of a run's models. `several` says whether there are other runs."""
    # A model that an incomplete run never reached has no estimates, and must still count against an all-clear.
    named = [*result.provenance.get("usage", ()), *(e.where["model"] for e in result.estimates if "model" in e.where)]
    run: Where = {"run": label} if several else {}
    sides = [
        Side(label, run | {"model": model}, result, model, estimates_of(result, model))
        for model in dict.fromkeys(map(str, named))
    ]
    return sides or [Side(label, run, result, None, estimates_of(result, None))]


def _labelled(sides: list[Side]) -> list[Side]:
    """The sides, each named for its model if that tells them apart, else for its run, else for both."""
    models, runs = Counter(side.model for side in sides), Counter(side.label for side in sides)
    if None not in models and len(models) == len(sides):
        return [replace(side, label=str(side.model)) for side in sides]
    return [replace(side, label=f"{side.model} in {side.label}") if runs[side.label] > 1 else side for side in sides]
