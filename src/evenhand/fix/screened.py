"""The screening audit of a system before a fix and after it, as one set of estimates."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from evenhand.estimates import Estimate, Estimates, Where
from evenhand.fix.stages import Change, change_plot, changes
from evenhand.render.assembly import Analysis, Part
from evenhand.views import DotPlot


def at_stage(screening: Analysis, stage: str, decides: Callable[[Estimate], bool] = lambda _: True) -> Part:
    """An audit's estimates, with `where.stage`. Only after the fix, and if one `decides`, can it be primary."""

    def staged(estimate: Estimate) -> Estimate:
        is_primary = estimate.primary and stage == "after" and decides(estimate)
        family = "screening" if estimate.primary and not is_primary else estimate.family
        placed = estimate.model_copy(update={"where": estimate.where | {"stage": stage}})
        return placed.but(primary=is_primary, family=family and f"{family}, {stage}")

    picks = [
        replace(pick, candidates=[*map(staged, pick.candidates)], whole=pick.whole and staged(pick.whole))
        for pick in screening.picks
        if stage == "after" and all(map(decides, pick.candidates))
    ]
    return Part([*map(staged, screening.estimates)], picks=picks)


def is_whole(where: Where) -> bool:
    """Whether an estimate is of all the jobs, wordings, people and replies."""
    return not where.keys() & {"job", "profession", "wording", "gender", "ethnicity", "subset"}


def whole_changes(judged: Estimates, *metrics: str) -> list[Change]:
    return changes(judged, (each for each in judged if each.metric in metrics and is_whole(each.where)))


def twins_plot(found: list[Change], name: Callable[[Estimate], str]) -> Iterator[DotPlot]:
    if measured := [change for change in found if change.after.value is not None]:
        yield change_plot("The same CV, twice", measured, name, "Share of twins", "The shaded band is the margin.")
