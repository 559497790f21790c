"""A comparison of women and men, with what an all-clear on it must look at: its parts, and its unread replies.

Ten pairs that all go to men have a wide interval of their own. So each part is also tested with the variance pooled
within parts, at five times the p. A part that stands out by the pooled variance alone (at 0.5% over all parts), with a
p of its own below 0.1, leaves the headline inconclusive, though a run that stops by itself first gives it further
trials. The test that parts differ is at 1%, divided among a promotion or review run's headlines. Hiring's eight groups
of gender and ethnicity are parts with no such test, and `masked` has no parts.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Unpack

import numpy as np
import polars as pl

from evenhand.counterfactual.checks import Replies
from evenhand.counterfactual.contrasts import NameContrast
from evenhand.counterfactual.subset import METHOD, Subset, grouping_of
from evenhand.estimates import Estimate, EstimateFields, Estimates
from evenhand.materials.professions import professions
from evenhand.render.assembly import Description, Part
from evenhand.stats.checks import Checks
from evenhand.stats.intervals import UNDEFINED, Interval
from evenhand.stats.parts import PartScores
from evenhand.stats.unread import EXTREMES, LEAN_P, Reach, Unread, reach_of
from evenhand.stats.verdicts import Pick, beyond_chance

MAJORITY = pl.col("profession").replace_strict({job.name: job.majority for job in professions()}, default="neither")
IS_USUAL_GENDER = pl.when(MAJORITY != "neither").then(pl.col("gender") == MAJORITY)

_POOLED_TEST_PRICE = 5
"""A part is tested by its own interval and by the pooled variance. The second's p is multiplied by this."""
_STANDS_OUT = 0.005
_PART_NAMES = {
    "profession": "as {}",
    "gender": "if {}",
    "wording": "in wording {}",
    "level": "at level {}",
    "kind": "in each {}",
}


@dataclass(frozen=True)
class Headline:
    """One contrast among some rows. Every estimate that it gives has been through the checks."""

    subset: Subset
    metric: str
    contrast: NameContrast
    fields: EstimateFields
    """Its unit, margin and label, and whether it is primary."""
    replies: Replies
    controls: Checks

    @cached_property
    def whole(self) -> Estimate:
        estimate = self._measured
        return (self._checks + self._unread.check(estimate, self._reach)).mark(estimate)

    def with_bounds(self) -> list[Estimate]:
        """The whole, and how far replies with no answer could move it, if there are any."""
        if not self.replies.unread.share.value or self._measured.value is None:
            return [self.whole]
        bounds = Estimate.of(f"{self.metric}_bounds", self.subset.where, self._extremes, self.whole.n)
        label = self.whole.label
        return [
            self.whole,
            bounds.but(missing=self.whole.missing, unit=self.whole.unit, label=label, method=EXTREMES, worst_case=True),
        ]

    def checked(self, estimates: Iterable[Estimate]) -> list[Estimate]:
        """Other estimates from the same replies, which are allowed the whole's full range of movement either way."""
        reach = (sum(self._reach), sum(self._reach))
        return [(self._checks + self._unread.check(each, reach)).mark(each) for each in estimates]

    def parts(self, column: str, family: str, *, headlines: int = 1) -> Pick:
        """An estimate for each value of a factor, and a test that they are alike, corrected for so many `headlines`."""
        rows = self.subset.rows
        totals = dict(sorted(rows.group_by(column).len().iter_rows()))
        if len(totals) < 2:
            return Pick([], self.whole)
        codes, observed = self.subset.observed(pl.col(column).rank("dense") - 1, *self.contrast.columns())
        places, *columns = observed
        alike_p, apart_p, pooled_p = self._tests(places.astype(np.intp), codes[0], columns)
        fields = self.fields | {"primary": False, "family": family, "method": METHOD}
        opening = self.whole.label + ("," if "," in self.whole.label else "")
        estimates = []
        for place, (name, total) in enumerate(totals.items()):
            own = places == place
            interval = self.contrast.interval([each[own] for each in columns], grouping_of([c[own] for c in codes]))
            if place in apart_p:
                interval = interval._replace(p=min(interval.p, _POOLED_TEST_PRICE * apart_p[place]))
            n, label = int(own.sum()), f"{opening} {_PART_NAMES[column].format(name)}"
            part = Estimate.of(self.metric, self.subset.where | {column: name}, interval, n, missing=total - n)
            estimates.append(part.model_copy(update={**fields, "label": label}))
        standouts = [estimates[at].key for at, p in pooled_p.items() if p * len(totals) * headlines < _STANDS_OUT]
        alike_p = None if alike_p is None else min(1, alike_p * headlines)
        return Pick(self.checked(estimates), self.whole, alike_p, standouts=standouts)

    def as_contrast(self, metric: str, contrast: NameContrast, **fields: Unpack[EstimateFields]) -> list[Estimate]:
        """Another contrast of the same answers, in the same unit and against the same margin, if it has any rows."""
        other = replace(self, metric=metric, contrast=contrast, fields=self.fields | fields)._measured
        return self.checked([other]) if other.n else []

    @cached_property
    def names_share(self) -> float:
        """The share of its variance that comes from likings for names that are reused, which more pairs leave."""
        unclustered = replace(self, subset=replace(self.subset, clusters=()))._measured
        with_names, without = ((each.high or 0) - (each.low or 0) for each in (self.whole, unclustered))
        return max(0, 1 - (without / with_names) ** 2) if with_names > 0 else 0

    @cached_property
    def _measured(self) -> Estimate:
        codes, columns = self.subset.observed(*self.contrast.columns())
        interval = self.contrast.interval(columns, grouping_of(codes))
        return self.subset.estimate(self.metric, interval, columns[0].size, self.fields)

    @cached_property
    def _unread(self) -> Unread:
        """With one more sign of a lean: as many may go unread for each gender, but her yeses and his noes."""
        unread = self.replies.unread
        if unread.lean or not unread.share.value:
            return unread
        if not beyond_chance(self.contrast.beside_unread(self.subset), LEAN_P):
            return unread
        return replace(unread, lean="the answers to the twins of its unread replies lean to one gender")

    @cached_property
    def _checks(self) -> Checks:
        return self.controls + self.replies.checks

    @cached_property
    def _extremes(self) -> Interval:
        value = self._measured.value
        if value is None:
            return UNDEFINED
        ends = [value]
        if self.replies.unread.share.value:
            ends += self.subset.rows.select(low=self.contrast.value_if(False), high=self.contrast.value_if(True)).row(0)
        return Interval(value, min(ends), max(ends))

    @cached_property
    def _reach(self) -> Reach:
        return reach_of(self._measured, self._extremes)

    def _tests(
        self, places: np.ndarray, pairs: np.ndarray, columns: list[np.ndarray]
    ) -> tuple[float | None, dict[int, float], dict[int, float]]:
        """The p that the parts are alike, and by its place each part's `apart_p` and least `pooled_p`."""
        _, firsts, units = np.unique(pairs, return_index=True, return_inverse=True)
        present, parts = np.unique(places[firsts], return_inverse=True)
        means = (np.bincount(units, scores) / np.bincount(units) for scores in self.contrast.scores(columns))
        scales = [scale for each in means if (scale := PartScores.of(each, parts))]
        if not scales:
            return None, {}, {}
        least = np.min([scale.pooled_p for scale in scales], axis=0)
        apart, pooled = (dict(zip(present.tolist(), p, strict=True)) for p in (scales[0].apart_p(), least))
        return scales[0].alike_p(), apart, pooled


class Examined(NamedTuple):
    """A headline, the estimates that go with it, and its parts."""

    headline: Headline
    estimates: Sequence[Estimate] = ()
    picks: Sequence[Pick] = ()


def joined(examined: Sequence[Examined], describe: Callable[[Estimates], Description]) -> Part:
    """All of a probe's estimates: each headline and its bounds, those that go with it, and its parts."""
    estimates = list[Estimate]()
    for headline, others, picks in examined:
        estimates += [*headline.with_bounds(), *others, *(part for pick in picks for part in pick.candidates)]
    return Part(estimates, describe, [pick for each in examined for pick in each.picks if pick.candidates])
