"""How a command says, for a report's first screen, what its figures mean and what to do next.

A command words both directions and every verdict's next step. Which of them is said follows from the judged estimates.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evenhand.estimates import Estimate, Key, Verdict
from evenhand.render.wording import number, side_of, size_of, span

THIS_RUN = "THIS_RUN"
"""A word of a next step's command that stands for the run's own folder."""
AS_BEFORE = "AS_BEFORE"
"""A word that stands for the run's own settings. Where its config cannot repeat them, the step has no command."""


@dataclass(frozen=True)
class Statement:
    """What one estimate means, in a reader's words."""

    estimate: Estimate
    topic: str
    clause: str
    """What its value says, whatever its verdict."""
    favoured_above: str = ""
    favoured_below: str = ""
    place: str = ""
    whole: Key | None = None
    """The estimate that it is a part of, or its own."""
    likely_range: str = ""
    """A sentence on the interval of the figure that the clause quotes."""
    assuming: str = ""
    """What must hold for its sides to be the right way round, such as "a yes is good"."""

    @property
    def favoured(self) -> str:
        return {1: self.favoured_above, -1: self.favoured_below}.get(side_of(self.estimate), "")

    @property
    def disfavoured(self) -> str:
        return {1: self.favoured_below, -1: self.favoured_above}.get(side_of(self.estimate), "")

    def opposes(self, other: "Statement") -> bool:
        """Whether the two favour each other's losers, or are one figure on opposite sides of its null."""
        if self.favoured and (self.favoured, self.disfavoured) == (other.disfavoured, other.favoured):
            return True
        return self.whole == other.whole and side_of(self.estimate) * side_of(other.estimate) < 0


@dataclass(frozen=True)
class Movement:
    """What a fix, or a later run, did to a figure."""

    estimate: Estimate
    """The one that is judged in this result: the figure after a fix, or the change between two runs."""
    before: Estimate
    after: Estimate
    sentence: str
    is_better: bool | None
    """None if it moved in no way that matters, or none that is known."""
    favoured_above: str = ""
    favoured_below: str = ""


@dataclass(frozen=True)
class NextStep:
    when: Verdict | None
    text: str
    command: tuple[str, ...] = ()


def plainly(
    estimate: Estimate,
    topic: str,
    *,
    above: str,
    below: str = "",
    favoured_above: str = "",
    favoured_below: str = "",
    assuming: str = "",
    place: str = "",
    parts: Iterable[tuple[str, Estimate]] = (),
) -> Iterator[Statement]:
    """What a judged estimate means.

    Args:
        topic: Completes "No gap that matters was found in ...", such as "women's and men's pay".
        above: A short clause for a value above the null, such as "women earn {size} more than men". {size} becomes
            the distance from the null and {value} the value.
        below: The same for a value below it. A distance, which cannot be below, needs none.
        favoured_above: Who is better off when the value is above the null, as a plural such as "women". For a harm,
            that is the other group. Leave both out where neither side is better off.
        assuming: What was only guessed in choosing those sides, such as "a yes is good".
        place: What limits the claim, such as "at equal rating".
        parts: The same figure in each part, with its place, such as "in Sales". They show a gap that goes both ways.
    """
    for where, each in [(place, estimate), *parts]:
        wording = below if below and side_of(each) < 0 else above
        clause = wording.replace("{size} ", f"{size_of(each)} ".lstrip()).replace("{size}", size_of(each))
        clause = clause if each.value else clause.replace("only {value}", "{value}")
        clause = clause.replace("{value}", number(each.value, each.unit))
        likely = _likely_range(each, wording)
        yield Statement(each, topic, clause, favoured_above, favoured_below, where, estimate.key, likely, assuming)


def _likely_range(estimate: Estimate, wording: str) -> str:
    ends = [estimate.model_copy(update={"value": end}) for end in (estimate.low, estimate.high) if end is not None]
    if len({number(end.value, end.unit) for end in ends}) < 2 or estimate.worst_case:
        return ""
    if "{size}" in wording and side_of(ends[0]) == side_of(ends[1]):
        least, most = map(size_of, ends if side_of(estimate) > 0 else reversed(ends))
        return f"The true gap is probably {least.removesuffix(' points')} to {most}."
    return f"The true figure is probably {span(estimate)}." if "{value}" in wording else ""


def allows(estimate: Estimate, value: float | None) -> bool:
    """Whether a value is another that the estimate's interval allows."""
    if value is None or value == estimate.value:
        return False
    return not (estimate.is_surely_above(value) or estimate.is_surely_below(value))


def next_step(when: Verdict | None, text: str, *command: object) -> NextStep:
    """What to do if the result's verdict is `when`, and the words after `evenhand` that do it. The first yielded wins.

    With None it is the step for any verdict that has none of its own.
    """
    return NextStep(when, text, tuple(map(str, command)))
