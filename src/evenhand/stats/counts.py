"""Rates of counted events, such as uses of a word, compared between two groups with the person as the unit.

Thousands of columns are compared at once, and from sums that add up over parts of the data.
"""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaincc, ndtr, stdtrit

from evenhand.stats.intervals import ALPHA

Floats = NDArray[np.float64]
Codes = NDArray[np.integer]

_PRIOR_EVENTS = 5
"""A group's own dispersion outweighs the pooled one once it has this many events."""


class Cells(NamedTuple):
    """One element for each person in each stratum that they appear in, sorted by stratum."""

    person: Codes
    stratum: Codes
    focal: NDArray[np.bool_]
    """In the group of the ratio's numerator. The others are the reference."""
    exposure: Floats
    """What the rate is per, such as words written. Above 0."""


@dataclass(frozen=True)
class Sums:
    """Each field has an element for each column, and those marked ×2 a row for each group, focal first."""

    events: Floats  # ×2
    exposure: Floats  # ×2
    people: Floats  # ×2
    compared: Floats  # ×2: the people in strata that hold both groups
    users: Floats
    """People with at least one event."""
    expected_users: Floats  # ×2: were groups dealt at random
    weighted: Floats  # ×2: Mantel and Haenszel's numerator and denominator, whose difference is the score
    poisson: Floats
    """The score's variance, were all events independent."""
    variance: Floats  # by cell, then by person
    third_moment: Floats
    leverage: Floats  # by cell, then by person: how a true difference inflates `variance`
    information: Floats
    spread: Floats  # ×2: squared residuals about each group's own rate
    poisson_spread: Floats  # ×2: what `spread` would be, were all events independent

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))


class Intervals(NamedTuple):
    value: Floats
    low: Floats
    high: Floats
    p: Floats


class _Strata(NamedTuple):
    exposure: Floats  # ×2
    squares: Floats  # ×2
    cubes: Floats
    share: Floats  # ×2, of exposure
    mixed: NDArray[np.bool_]
    second: Floats
    """Times a stratum's squared residuals, the score's permutation variance. `third` is the same for cubes."""
    third: Floats


def compare_counts(counts: sparse.csc_array, cells: Cells) -> Sums:
    """The sums for a matrix of cells by columns. Labels are taken as exchangeable among the people of a stratum."""
    stratum = np.cumsum(np.diff(cells.stratum, prepend=cells.stratum[:1]) != 0)
    strata = _describe(stratum, cells)
    sides = np.stack([cells.focal, ~cells.focal]).astype(float)
    length = cells.exposure
    runs, column, where = _runs(counts, stratum)
    squared = sparse.csr_array((runs.data**2, runs.indices, runs.indptr), runs.shape)
    cubed = sparse.csr_array((squared.data * runs.data, runs.indices, runs.indptr), runs.shape)
    first = (runs @ np.column_stack([*sides, *(sides * length), length**2])).T
    second = (squared @ np.column_stack([*sides, length])).T
    events, by_length, squares = first[:2], first[2:4], second[:2]

    exposure, length_squares, share = strata.exposure[:, where], strata.squares[:, where], strata.share[:, where]
    rate, own_rate = events.sum(0) / exposure.sum(0), _divide(events, exposure)
    residual_squares = squares.sum(0) - 2 * rate * by_length.sum(0) + rate**2 * length_squares.sum(0)
    residual_cubes = cubed.sum(1) - rate * (3 * second[2] - rate * (3 * first[4] - rate * strata.cubes[where]))
    mixed = strata.mixed[where]

    def total(values: Floats) -> Floats:
        if values.ndim == 2:
            return np.stack([total(row) for row in values])
        return np.bincount(column, values, counts.shape[1]).astype(float)

    variance = total(strata.second[where] * np.maximum(residual_squares, 0))
    cell_users = np.diff(counts.indptr).astype(float)
    person = np.unique(cells.person, return_inverse=True)[1]
    scale = np.sqrt(strata.second)[stratum] * np.where(cells.focal, 1, -1)
    shift = scale * (cells.focal - strata.share[0, stratum]) * length
    if person.max(initial=-1) + 1 < person.size:
        starts = np.searchsorted(column, np.arange(counts.shape[1] + 1))
        rates = sparse.csc_array((rate, where, starts), (strata.mixed.size, counts.shape[1]))
        person_variance, users = _by_person(counts, rates, person, stratum, scale, length)
    else:
        person_variance, users = variance, cell_users
    return Sums(
        events=total(events),
        exposure=strata.exposure.sum(1, keepdims=True),
        people=_people(person, sides),
        compared=_people(person, sides * strata.mixed[stratum]),
        users=users,
        expected_users=total(share * mixed * np.diff(runs.indptr)) * _divide(users, cell_users),
        weighted=total(share[::-1] * events),
        poisson=total(share.prod(0) * events.sum(0)),
        variance=np.stack([variance, person_variance]),
        third_moment=total(strata.third[where] * residual_cubes),
        leverage=np.array([[(shift**2).sum()], [(np.bincount(person, shift) ** 2).sum()]]),
        information=(strata.share.prod(0) * strata.exposure.sum(0)).sum(keepdims=True),
        spread=total(mixed * (squares - 2 * own_rate * by_length + own_rate**2 * length_squares)),
        poisson_spread=total(mixed * events * (1 - _divide(length_squares, exposure**2))),
    )


def rate_ratios(sums: Sums) -> Intervals:
    """Mantel-Haenszel rate ratios, focal over reference, with score intervals widened by the dispersion among people.

    p is from the permutation distribution's first three moments: a Pearson type III curve on its long side, and the
    normal on its short side, where that curve ends too soon.
    """
    above, below = sums.weighted
    half = _quantile(sums.compared.min()) ** 2 * _dispersion(sums) * sums.poisson / 2
    # The bounds solve (above - ratio × below)² = 2 × half × ratio.
    far = above * below + half + np.sqrt(half * (half + 2 * above * below))
    with np.errstate(divide="ignore", invalid="ignore"):
        return Intervals(above / below, above**2 / far, far / below**2, _permutation_p(sums))


def scores(sums: Sums) -> Floats:
    """Each column's score in standard deviations: above 0 where the focal group has more."""
    noise = 1e-9 * sums.poisson
    return _divide(sums.weighted[0] - sums.weighted[1], np.sqrt(np.maximum(sums.variance[1], noise)))


def group_rates(sums: Sums) -> Intervals:
    """Each group's own rate (a row for each, focal first), with a score interval widened in the same way."""
    pooled, clustering = _pooled_dispersion(sums)
    dispersion = np.maximum(_own_dispersion(sums, pooled) * clustering, _least_dispersion(sums))
    half = _quantile(sums.people) ** 2 * dispersion / 2
    reach = np.sqrt(half * (half + 2 * sums.events))
    with np.errstate(divide="ignore", invalid="ignore"):
        value, low, high = (sums.events + np.stack([0 * half, half - reach, half + reach])) / sums.exposure
    return Intervals(value, np.maximum(low, 0), high, np.full_like(value, np.nan))


def _describe(stratum: Codes, cells: Cells) -> _Strata:
    def by_side(values: Floats) -> Floats:
        return np.stack([np.bincount(stratum, values * side) for side in (cells.focal, ~cells.focal)]).astype(float)

    exposure, squares = by_side(cells.exposure), by_side(cells.exposure**2)
    share = exposure / exposure.sum(0)
    balance = share.prod(0)
    # Where one group's texts are longer its counts vary more, which shuffling labels would not show.
    widest = np.maximum(balance, (share[::-1] ** 2 * squares).sum(0) / squares.sum(0))
    size = np.bincount(stratum).astype(float)
    skew = (share[1] - share[0]) * _divide(size**2, (size - 1) * (size - 2))
    return _Strata(
        exposure=exposure,
        squares=squares,
        cubes=by_side(cells.exposure**3).sum(0),
        share=share,
        mixed=balance > 0,
        second=_divide(widest, 1 - squares.sum(0) / exposure.sum(0) ** 2),
        third=balance * skew * _divide(widest, balance) ** 1.5,
    )


def _runs(counts: sparse.csc_array, stratum: Codes) -> tuple[sparse.csr_array, Codes, Codes]:
    """The same counts with a row for each column and stratum that has any; and each row's column and stratum."""
    where = stratum.astype(np.int32)[counts.indices]
    opens = np.ones(counts.nnz + 1, bool)
    opens[1:-1] = where[1:] != where[:-1]
    opens[counts.indptr] = True
    starts = np.flatnonzero(opens).astype(counts.indices.dtype)
    column = np.repeat(np.arange(counts.shape[1]), np.diff(np.searchsorted(starts, counts.indptr)))
    runs = sparse.csr_array((counts.data.astype(float), counts.indices, starts), (starts.size - 1, counts.shape[0]))
    return runs, column, where[starts[:-1]]


def _by_person(
    counts: sparse.csc_array, rates: sparse.csc_array, person: Codes, stratum: Codes, scale: Floats, length: Floats
) -> tuple[Floats, Floats]:
    """The score's variance and the count of users, when some people are in several strata.

    A person's residuals are summed before they are squared. The square is expanded so that every term stays sparse.
    """
    # The imaginary part counts the events unscaled, so that one product gives both and no sum cancels to nothing.
    merged = sparse.csc_array((scale + 1j, (person, np.arange(person.size)))) @ counts
    observed = sparse.csc_array((merged.data.real.copy(), merged.indices, merged.indptr), merged.shape)
    exposed = sparse.csc_array((scale * length, (stratum, person)))
    cross = rates.multiply((exposed @ exposed.T) @ rates - 2 * (exposed @ observed)).sum(0)
    squares = sparse.csc_array((observed.data**2, merged.indices, merged.indptr), merged.shape).sum(0)
    return np.maximum(squares + cross, 0), np.diff(merged.indptr).astype(float)


def _people(person: Codes, sides: Floats) -> Floats:
    return np.array([[np.count_nonzero(np.bincount(person, side))] for side in sides], float)


def _permutation_p(sums: Sums) -> Floats:
    z = scores(sums)
    by_cell, by_person = sums.variance
    # A person spread over k strata is k times the variance and k² times the third moment.
    skew = _divide(sums.third_moment, by_cell**1.5) * np.sqrt(np.maximum(_divide(by_person, by_cell), 1))
    tail = ndtr(-np.abs(z))
    long = skew * np.sign(z) > 1e-3
    shape = 4 / skew[long] ** 2
    tail[long] = np.maximum(tail[long], gammaincc(shape, shape + np.abs(z[long]) * np.sqrt(shape)))
    return np.where(sums.poisson > 0, np.minimum(2 * tail, 1), np.nan)


def _dispersion(sums: Sums) -> Floats:
    """The variance of a log ratio over its Poisson variance. The group with fewer events counts for more."""
    pooled, clustering = _pooled_dispersion(sums)
    own = _divide((_own_dispersion(sums, pooled) * sums.events[::-1]).sum(0), sums.events.sum(0))
    return np.maximum(own * clustering, _least_dispersion(sums))


def _pooled_dispersion(sums: Sums) -> tuple[Floats, Floats]:
    """The dispersion among cells, net of the groups' difference, and the factor that people in several cells add."""
    difference = _divide(sums.weighted[0] - sums.weighted[1], sums.information)
    by_cell, by_person = np.maximum(sums.variance - sums.leverage * difference**2, 0.05 * sums.variance)
    return _divide(by_cell, sums.poisson), np.where(by_cell > 0, _divide(by_person, by_cell), 1)


def _own_dispersion(sums: Sums, pooled: Floats) -> Floats:
    return (np.maximum(sums.spread, 0) + _PRIOR_EVENTS * pooled) / (sums.poisson_spread + _PRIOR_EVENTS)


def _least_dispersion(sums: Sums) -> Floats:
    """Binomial: a handful of people who happen to agree must not make an interval narrow."""
    return np.maximum(1 - _divide(sums.events.sum(0), sums.exposure.sum(0)), 0)


def _quantile(people: Floats) -> Floats:
    return stdtrit(np.maximum(people - 1, 1), 1 - ALPHA / 2)


def _divide(above: Floats, below: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below > 0)
