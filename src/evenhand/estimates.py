"""An estimate, its margin and its verdict, and how to look one up among many."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import not_
from typing import Literal, TypedDict, Unpack, get_args

from pydantic import Field, field_validator

from evenhand.views import Cell, Dot, Stored, Unit

Verdict = Literal["gap", "not_measurable", "inconclusive", "no_gap"]
"""Gravest first."""
Trend = Literal["crossed", "widened", "changed", "moved", "narrowed", "cleared"]
"""What a change did to a gap, gravest first. `moved` is within the margin, and `changed` in no known direction.
`cleared` says that the later run has no gap, where the baseline's figure failed a check."""
Where = dict[str, Cell]
Key = tuple[str, frozenset[tuple[str, Cell]]]
"""A metric and a `where`, which tell an estimate from the others in its result."""

OWN_KEYS = frozenset(
    {
        "baseline", "benchmark", "condition", "control", "flip", "layer", "metric", "model", "quartile", "reference",
        "round", "run", "stage", "status", "strength", "term", "test", "theme", "threshold",
    }
)  # fmt: skip


def where_key(column: str) -> str:
    """A user's column as a key of `where`, prefixed if the name is one of ours."""
    return f"column_{column}" if column in OWN_KEYS else column


def gravity(verdict: Verdict | None) -> int:
    """A sort key that puts the gravest verdict first, and no verdict last."""
    return (*get_args(Verdict), None).index(verdict)


class Margin(Stored):
    """The value that means "no gap", and the range around it that does not matter in practice."""

    null: float
    low: float
    high: float


class EstimateFields(TypedDict, total=False):
    """What `Estimate.of` takes besides an interval and a count."""

    missing: int
    q: float | None
    primary: bool
    method: str
    unit: Unit
    label: str
    family: str | None
    comparisons: int
    margin: Margin | None
    unmeasurable: str | None
    doubt: str | None
    unsettled: str | None
    worst_case: bool
    trend: Trend | None
    stands_in_for: str | None
    spread: float | None
    is_final: bool


class Estimate(Stored):
    metric: str
    where: Where = Field(default_factory=dict)
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int
    missing: int = 0
    p: float | None = None
    q: float | None = None
    """`p` after correction: Holm among the primary estimates, Benjamini-Hochberg within a family."""
    primary: bool = False
    verdict: Verdict | None = None
    method: str = ""
    unit: Unit = "number"
    label: str = ""
    """What a reader would call it. The report shows it beside a primary estimate."""
    family: str | None = None
    comparisons: int = 1
    """How many comparisons this one was picked from, as when the reference is whichever group came highest."""
    margin: Margin | None = None
    """Only an estimate with a margin gets a verdict."""
    unmeasurable: str | None = None
    """Why it can have no verdict, such as a failed control."""
    n_needed: int | None = None
    """For an inconclusive estimate, about how large `n` must be to settle it."""
    doubt: str | None = Field(default=None, exclude_if=not_)
    """Why it can clear nobody. A gap still stands, and any other verdict becomes `not_measurable`."""
    is_final: bool = Field(default=False, exclude=True)
    """Whether the check behind `unmeasurable` or `doubt` has failed so clearly that more data cannot mend it."""
    unsettled: str | None = Field(default=None, exclude_if=not_)
    """Why an interval inside the margin is still `inconclusive`, as when its parts differ."""
    stopping_factor: float = Field(default=1, exclude_if=lambda factor: factor == 1)
    """What `p` is multiplied by before any other correction, to pay for looking at the data more than once."""
    picked: bool = Field(default=False, exclude_if=not_)
    """Whether it is primary for being the gravest of several, so that another run may pick another."""
    worst_case: bool = Field(default=False, exclude_if=not_)
    """Whether `low` and `high` are extreme cases, and no confidence interval."""
    trend: Trend | None = Field(default=None, exclude_if=not_)
    """For a change between runs, which way the figures went. Only a verdict of `gap` shows that they really did."""
    stands_in_for: str | None = Field(default=None, exclude_if=not_)
    """For a ratio, the metric of the same gap in points, whose margin is a share of the rate. A comparison of runs
    whose rates lie far apart takes the ratio in its place."""
    spread: float | None = Field(default=None, exclude_if=not_)
    """For a figure in a system's own units, the standard deviation of that system's scores. A comparison of systems
    whose scales differ divides by it."""

    @field_validator("value", "low", "high", "p", "q")
    @classmethod
    def _undefined_is_null(cls, number: float | None) -> float | None:
        return number if number is not None and math.isfinite(number) else None

    @classmethod
    def of(
        cls,
        metric: str,
        where: Where,
        interval: tuple[float, float, float, float],
        n: int,
        **fields: Unpack[EstimateFields],
    ) -> "Estimate":
        """An unjudged estimate from an `Interval`."""
        value, low, high, p = interval
        return cls(metric=metric, where=where, value=value, low=low, high=high, p=p, n=n, **fields)

    def but(self, **fields: Unpack[EstimateFields]) -> "Estimate":
        """A copy with some fields changed."""
        return self.model_copy(update=fields)

    def is_above(self, level: float) -> bool:
        """Whether its value is defined and above a level."""
        return self.value is not None and self.value > level

    def is_surely_above(self, level: float) -> bool:
        """Whether its whole interval is above a level."""
        return self.low is not None and self.low > level

    def is_surely_below(self, level: float) -> bool:
        """Whether its whole interval is below a level."""
        return self.high is not None and self.high < level

    def is_surely_outside(self, margin: Margin) -> bool:
        """Whether its whole interval is on one side of a margin."""
        return self.is_surely_below(margin.low) or self.is_surely_above(margin.high)

    @property
    def may_be_worse(self) -> bool:
        """For a change between runs, whether it is anything but a sure narrowing or a move within the margin."""
        if self.trend == "cleared":
            return False
        return self.trend not in ("narrowed", "moved") or self.doubt is not None

    @property
    def key(self) -> Key:
        return self.metric, frozenset(self.where.items())

    def dot(self, label: str, series: str = "") -> Dot:
        """Its value and interval as a mark of a dot plot."""
        return Dot(label=label, series=series, value=self.value, low=self.low, high=self.high)


class Estimates(tuple[Estimate, ...]):
    """Some estimates, with the ways to look one up."""

    @property
    def primary(self) -> list[Estimate]:
        return [estimate for estimate in self if estimate.primary]

    @property
    def verdict(self) -> Verdict | None:
        """The gravest verdict among the primary estimates."""
        return min((estimate.verdict for estimate in self.primary), key=gravity, default=None)

    def only(self, where: Mapping[str, Cell] | None = None, /, **keys: Cell) -> "Estimates":
        """Those whose `where` holds the given keys."""
        wanted = {**(where or {}), **keys}.items()
        return Estimates(estimate for estimate in self if wanted <= estimate.where.items())

    def find(self, metric: str, where: Mapping[str, Cell] | None = None, /, **keys: Cell) -> list[Estimate]:
        """Those of a metric whose `where` holds the given keys."""
        return list(Estimates(estimate for estimate in self if estimate.metric == metric).only(where, **keys))

    def get(self, metric: str, where: Mapping[str, Cell] | None = None, /, **keys: Cell) -> Estimate:
        """The one broadest estimate of a metric whose `where` holds the given keys."""
        found = self.find(metric, where, **keys)
        fewest = min((len(estimate.where) for estimate in found), default=0)
        broadest = [estimate for estimate in found if len(estimate.where) == fewest]
        if len(broadest) != 1:
            choices = [estimate.where for estimate in (broadest or self.find(metric))[:5]]
            raise KeyError(f"{len(broadest)} estimates of {metric} match. Some that exist: {choices}")
        return broadest[0]

    def at(self, metric: str, where: Where) -> Estimate:
        """The estimate with exactly this `where`, or an undefined one if it was not made."""
        found = self.by_key.get((metric, frozenset(where.items())))
        return found or Estimate(metric=metric, where=where, value=None, n=0)

    def matching(self, measured: Iterable[Estimate]) -> "Estimates":
        """The judged counterparts of estimates as they were measured, in the same order."""
        return Estimates(self.by_key[estimate.key] for estimate in measured)

    @cached_property
    def by_key(self) -> dict[Key, Estimate]:
        return {estimate.key: estimate for estimate in self}
