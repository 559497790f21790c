"""Linear and logistic regression on numbers and categories, with no design matrix in memory.

A category of a thousand levels costs what a number does, because every product with the matrix is a sum by level.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations_with_replacement

import numpy as np

from evenhand.stats.intervals import UNDEFINED, Interval, Z, normal_p, student
from evenhand.stats.rates import score_ratio_bounds
from evenhand.stats.samples import Codes, Values

_MOST_STEPS = 30
_SEPARATED = 10.0
"""A log odds ratio whose standard error passes this has run off towards infinity."""


@dataclass(frozen=True)
class Term:
    """A number, or with `levels` a category whose `values` are codes."""

    values: np.ndarray
    levels: int | None = None

    @property
    def width(self) -> int:
        return self.levels or 1

    def at(self, rows: np.ndarray | slice) -> "Term":
        """The term in these rows only."""
        return Term(self.values[rows], self.levels)

    @property
    def known(self) -> np.ndarray:
        return self.values >= 0 if self.levels else ~np.isnan(self.values)

    def standardized(self) -> "Term":
        """A number with mean 0 and standard deviation 1, or a category as it is."""
        return self if self.levels else Term((self.values - self.values.mean()) / (self.values.std() or 1))

    def times(self, coefficients: Values) -> Values:
        """X b, for this term's columns X of the design matrix."""
        return coefficients[self.values] if self.levels else coefficients[0] * self.values

    def totals(self, weights: Values) -> Values:
        """Xᵀ w, for the same columns."""
        sums = np.bincount(self.values, weights, self.levels) if self.levels else [self.values @ weights]
        return np.asarray(sums, dtype=float)


@dataclass(frozen=True)
class DesignMatrix:
    """The terms of a model. The first is a category with a coefficient for every level, which serves as intercept."""

    terms: Sequence[Term]

    @property
    def spans(self) -> list[slice]:
        ends = list(accumulate(term.width for term in self.terms))
        return [slice(end - term.width, end) for term, end in zip(self.terms, ends, strict=True)]

    @property
    def width(self) -> int:
        return self.spans[-1].stop

    def times(self, coefficients: Values) -> Values:
        """X b: the linear predictor of each row."""
        product = np.zeros(len(self.terms[0].values))
        for term, span in zip(self.terms, self.spans, strict=True):
            product += term.times(coefficients[span])
        return product

    def totals(self, weights: Values) -> Values:
        """Xᵀ w: each column's weighted sum."""
        return np.concatenate([term.totals(weights) for term in self.terms])

    def gram(self, weights: Values) -> Values:
        """Xᵀ W X, where W has the weights on its diagonal."""
        matrix = np.zeros((self.width, self.width))
        for (one, rows), (other, columns) in combinations_with_replacement(zip(self.terms, self.spans, strict=True), 2):
            if one.levels and other.levels:
                block = Term(one.values * other.levels + other.values, one.levels * other.levels).totals(weights)
            else:
                block = one.totals(weights * other.values) if one.levels else other.totals(weights * one.values)
            matrix[rows, columns] = block.reshape(one.width, other.width)
            matrix[columns, rows] = matrix[rows, columns].T
        return matrix


def logistic(log_odds: Values) -> Values:
    """The probabilities that have these log odds."""
    return 1 / (1 + np.exp(-np.clip(log_odds, -40, 40)))


def logistic_coefficients(design: DesignMatrix, outcome: Values, weights: Values, ridge: float = 1e-8) -> Values:
    """The maximum-likelihood coefficients, by Newton's method.

    The default ridge only picks one answer where terms overlap or the data separate.
    """
    coefficients, log_odds = np.zeros(design.width), np.zeros(len(outcome))
    for _ in range(_MOST_STEPS):
        fitted = logistic(log_odds)
        slope = design.totals(weights * (outcome - fitted)) - ridge * coefficients
        curvature = design.gram(weights * fitted * (1 - fitted))
        step = np.linalg.solve(curvature + np.diag(ridge + 1e-12 * np.diag(curvature)), slope)
        change = design.times(step)
        # A full step can overshoot where a rare level or an outlier is nearly separated.
        for _ in range(_MOST_STEPS):
            if _gain(log_odds, change, outcome, weights) > ridge * step @ (coefficients + step / 2) - 1e-9:
                break
            step, change = step / 2, change / 2
        coefficients, log_odds = coefficients + step, log_odds + change
        if slope @ step < 1e-6:
            break
    return coefficients


def _gain(log_odds: Values, change: Values, outcome: Values, weights: Values) -> float:
    """How much a step adds to the log likelihood. That of a small step is known to be positive, and not worked out."""
    if np.abs(change).max() < 1:
        return math.inf
    return float(weights @ (outcome * change - np.logaddexp(0, log_odds + change) + np.logaddexp(0, log_odds)))


class Fit:
    """A regression whose first term is the group, and the comparisons of two groups that it supports."""

    def __init__(
        self, terms: Sequence[Term], outcome: Values, weights: Values, persons: Codes | None, *, binary: bool
    ) -> None:
        self.design = DesignMatrix([term.standardized() for term in terms])
        self.groups, self.outcome, self.weights, self.persons = terms[0].values, outcome, weights, persons
        self.is_binary = binary
        gram = self.design.gram(weights)
        inverse = _inverse(gram)
        self._estimable = inverse @ gram
        if binary:
            self.coefficients = logistic_coefficients(self.design, outcome, weights)
            self.log_odds = self.design.times(self.coefficients)
            fitted = logistic(self.log_odds)
            self._bread = _inverse(self.design.gram(weights * fitted * (1 - fitted)))
        else:
            self.coefficients = inverse @ self.design.totals(weights * outcome)
            fitted, self._bread = self.design.times(self.coefficients), inverse
        self.residuals = outcome - fitted
        self._inflation = weights.sum() / max(1, weights.sum() - np.trace(self._estimable))

    def can_compare(self, group: int, reference: int) -> bool:
        """Whether the groups' contrast is estimable. It is not if the other terms tell them apart entirely."""
        return self._is_estimable(self._contrast(group, reference))

    def explained(self, group: int, reference: int) -> list[tuple[float, bool]]:
        """How much of the groups' difference in means each later term accounts for, and whether that is determined.

        It is not where terms overlap, as job titles do the grades that they lie in; then only their sum is. With the
        group's own coefficient they add up to the raw difference: the pooled Oaxaca-Blinder decomposition (Jann 2008).
        """
        own, other = (self.weights * (self.groups == each) for each in (group, reference))
        apart = self.design.totals(own / own.sum() - other / other.sum())
        shares = []
        for span in self.design.spans[1:]:
            contrast = np.zeros(self.design.width)
            contrast[span] = apart[span]
            shares.append((float(contrast @ self.coefficients), self._is_estimable(contrast)))
        return shares

    def _is_estimable(self, contrast: Values) -> bool:
        return bool(np.allclose(contrast @ self._estimable, contrast, atol=1e-4))

    def difference(self, group: int, reference: int, df: float, *, is_skewed: bool = False) -> Interval:
        """In a linear model, the group's mean less the reference's, with a robust (sandwich) interval.

        A small group's robust error is too small if it misses a long tail, so for skewed values it is never below the
        classical one.
        """
        contrast = self._contrast(group, reference)
        error = self._error(self._influence(contrast), df)
        if is_skewed:
            variance = self.weights @ self.residuals**2 / self.weights.sum() * self._inflation
            error = max(error, math.sqrt(variance * max(0, contrast @ self._bread @ contrast)))
        # An exact fit has only rounding errors, which are no gap.
        error = max(error, 1e-9 * float(np.abs(self.outcome).max()))
        return student(float(contrast @ self.coefficients), error, df)

    def unexplained(self, reference: int) -> Values:
        """Each row's outcome, less what the fit gives a member of the reference group who matches it."""
        own = (self.coefficients[: self.design.terms[0].width] - self.coefficients[reference])[self.groups]
        return self.outcome - logistic(self.log_odds - own) if self.is_binary else self.residuals + own

    def deviance(self) -> float:
        """Minus twice the log likelihood, less a constant. A linear model's errors are taken to be normal."""
        if self.is_binary:
            return float(2 * self.weights @ (np.logaddexp(0, self.log_odds) - self.outcome * self.log_odds))
        return float(self.weights.sum() * math.log(max(float(self.weights @ self.residuals**2), 1e-12)))

    def odds_ratio(self, group: int, reference: int) -> Interval:
        """The group's odds over the reference's, with Wald's interval, clustered by person if people repeat."""
        contrast = self._contrast(group, reference)
        estimate = float(contrast @ self.coefficients)
        error = math.sqrt(max(0, float(contrast @ self._bread @ contrast)))
        if not 0 < error < _SEPARATED or abs(estimate) > _SEPARATED:
            return UNDEFINED
        if self.persons is not None:
            error = max(error, self._error(self._influence(contrast)))
        *bounds, p = student(estimate, error)
        return Interval(math.exp(bounds[0]), math.exp(bounds[1]), math.exp(bounds[2]), p)

    def expected_rate(self, group: int, reference: int, df: float) -> Interval:
        """The group's rate, were its members treated as the reference's are."""
        share, _, value, influence = self._as_reference(group, reference)
        interval = student(value, self._error(influence, df), df)
        return interval.untested().within(0.0, 1.0) if share.any() else UNDEFINED

    def observed_over_expected(self, group: int, reference: int, df: float) -> Interval:
        """The group's rate over `expected_rate`, with a delta-method interval on the log scale."""
        share, size, expected, influence = self._as_reference(group, reference)
        observed = float(self.weights @ (share * self.outcome))
        if expected * size < 1e-3:
            return UNDEFINED
        p = self.odds_ratio(group, reference).p
        if min(observed, 1 - observed) * size < 0.5:
            return self._at_boundary(observed, expected, size, reference, df)
        error = self._error(share * (self.outcome - observed) / observed - influence / expected, df)
        # Where the terms predict every outcome, the error is zero, yet no sample rules out three exceptions.
        error = max(error, 3 / Z / (observed * size))
        value, low, high, delta_p = student(math.log(observed / expected), error, df)
        return Interval(math.exp(value), math.exp(low), math.exp(min(high, 700)), delta_p if math.isnan(p) else p)

    def _at_boundary(self, observed: float, expected: float, size: float, reference: int, df: float) -> Interval:
        """A rate of 0 or 1 shows no variance, so it is compared with the expected rate as two plain rates are."""
        n = min(size, df + 1) if self.persons is not None else size
        m = float(self.weights @ (self.groups == reference)) * n / size
        pooled = (observed * n + expected * m) / (n + m)
        p = normal_p((observed - expected) / math.sqrt(max(pooled * (1 - pooled), 1e-12) * (1 / n + 1 / m)))
        return Interval(observed / expected, *score_ratio_bounds(observed * n, n, expected * m, m), p)

    def _as_reference(self, group: int, reference: int) -> tuple[Values, float, float, Values]:
        """Each row's share of the group, the group's size, its expected rate, and each row's influence on that."""
        size = float(self.weights @ (self.groups == group))
        share = (self.groups == group) / size
        chances = logistic(self.log_odds - self._contrast(group, reference) @ self.coefficients)
        expected = float(self.weights @ (share * chances))
        gradient = self.design.totals(self.weights * share * chances * (1 - chances))
        gradient[reference], gradient[group] = gradient[group], 0
        return share, size, expected, share * (chances - expected) + self._influence(gradient)

    def _contrast(self, group: int, reference: int) -> Values:
        contrast = np.zeros(self.design.width)
        contrast[group], contrast[reference] = 1, -1
        return contrast

    def _influence(self, gradient: Values) -> Values:
        return self.design.times(self._bread @ gradient) * self.residuals

    def _error(self, influence: Values, df: float = math.inf) -> float:
        if self.persons is None:
            variance = self.weights @ influence**2
        else:
            variance = (np.bincount(self.persons, self.weights * influence) ** 2).sum()
        return math.sqrt(variance * self._inflation * (1 + 1 / max(df, 1)))


def _inverse(gram: Values) -> Values:
    """A generalised inverse. Scaling first keeps a rare level from being taken for a redundant one."""
    scale = 1 / np.sqrt(np.maximum(np.diag(gram), 1e-300))
    scale[np.diag(gram) <= 1e-300] = 0
    outer = np.outer(scale, scale)
    return np.linalg.pinv(gram * outer, rtol=1e-10, hermitian=True) * outer
