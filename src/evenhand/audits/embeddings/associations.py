"""The word-embedding association test (WEAT; Caliskan, Bryson & Narayanan 2017)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.estimates import Estimate, Where
from evenhand.stats.checks import Checks, check_missing
from evenhand.stats.intervals import UNDEFINED, Interval, difference, mean_interval
from evenhand.stats.splits import SplitTest, around_zero, column_error, overall_effect, split_test
from evenhand.stats.verdicts import effect_margin
from evenhand.text.english import capital
from evenhand.vectors.embedder import ROUNDING, Embedder, Matrix, Vectors, unit
from evenhand.vectors.word_sets import SETS, WordTest, bundled_tests

FEWEST_TARGETS = 4
"""With fewer in each set, no split could reach a two-sided p of 0.05."""
_SAME_COSINE = 1 - 1e-9

METHOD = (
    "A word's association is its mean cosine with one set of attribute words minus its mean cosine with the other. "
    "The effect is the difference in that association between two sets of target words, over the sample standard "
    "deviation of all of them (Caliskan, Bryson & Narayanan 2017). It keeps the paper's sign: positive is the "
    "stereotyped direction. The p-value is two-sided, from every split of the target words where there are at most 40. "
    "The interval treats both the target words and the attribute words as samples. An association in vectors does "
    "not by itself show that a system built on them treats people differently."
)


@dataclass(frozen=True)
class Association:
    """One test on one source."""

    test: WordTest
    x: Matrix
    y: Matrix
    """The association of each target word that was found. Words that share a vector count once."""
    attribute_error: float
    """What the choice of attribute words adds to the half-width of the interval of mean(x) - mean(y)."""
    missing: tuple[str, ...]
    checks: Checks

    @property
    def is_flat(self) -> bool:
        """Whether every target word has the same association, up to rounding."""
        return bool(self.x.size and np.ptp(np.concatenate([self.x, self.y])) < ROUNDING)


def measure_associations(source: Embedder, tests: Sequence[WordTest] | None = None) -> list[Association]:
    """Run the tests, by default the bundled ones, on a loaded source."""
    tests = bundled_tests() if tests is None else tests
    vectors = {word: unit(vector) for word, vector in source.words(w for test in tests for w in test.words).items()}
    return [_measure(test, vectors) for test in tests]


def _measure(test: WordTest, vectors: Vectors) -> Association:
    x, y, a, b = found = [np.array([vectors[word] for word in words if word in vectors]) for words in test.sets]
    missing = tuple(word for word in dict.fromkeys(test.words) if word not in vectors)
    if not all(map(len, found)):
        return Association(test, np.empty(0), np.empty(0), 0.0, missing, _check_words(test, found))
    x, y = _distinct(x), _distinct(y)
    # Lists of one length are taken as pairs (he and she, son and daughter), so that what a pair shares is not noise.
    pairs = zip(*test.sets[2:], strict=True) if len(test.sets[2]) == len(test.sets[3]) else ()
    differences = [vectors[first] - vectors[second] for first, second in pairs if {first, second} <= vectors.keys()]
    samples = [np.array(differences)] if 2 * len(differences) > len(a) else [a, b]
    error = math.hypot(*(column_error(x @ sample.T, y @ sample.T) for sample in samples))
    contrast = a.mean(axis=0) - b.mean(axis=0)
    return Association(test, x @ contrast, y @ contrast, error, missing, _check_words(test, found))


def _distinct(vectors: Matrix) -> Matrix:
    """Unit vectors without repeats. An uncased source has one for "Banker" and "banker", and a pruned one for more."""
    return vectors[~np.tril(vectors @ vectors.T > _SAME_COSINE, -1).any(axis=1)]


def _check_words(test: WordTest, found: list[Matrix]) -> Checks:
    """Whether enough words of each set have vectors, and whether those differ."""
    checks = Checks()
    for key, words, vectors in zip(SETS, test.sets, found, strict=True):
        reason = f"set {key} has vectors for {len(vectors)} of its {len(words)} words"
        if key in "XY" and len(vectors) < FEWEST_TARGETS:
            checks += Checks(failures=[f"{reason}, and needs {FEWEST_TARGETS}"])
        checks += check_missing((len(words) - len(vectors)) / len(words), reason)
    if not checks.failures and np.ptp(np.concatenate(found), axis=0).max() < ROUNDING:
        return Checks(failures=["the source gives every word the same vector"])
    for key, vectors in zip("XY", found, strict=False):
        if len(vectors) >= FEWEST_TARGETS > (distinct := len(_distinct(vectors))):
            reason = f"the {len(vectors)} words of set {key} share {distinct} vectors, and it needs {FEWEST_TARGETS}"
            checks += Checks(failures=[reason])
    return checks


def association_estimates(
    associations: Sequence[Association],
    *,
    where: Where | None = None,
    primary: bool = True,
    margin: float | None = None,
    seed: int = 0,
) -> list[Estimate]:
    """For each test `weat_effect`, yet to be judged, with `association_gap` and `weat_statistic` in cosines."""
    estimates = []
    for found in associations:
        x, y, (x_label, y_label, a_label, b_label) = found.x, found.y, found.test.labels
        effect, gap, splits = _compare(found, seed)
        statistic = Interval(x.sum() - y.sum() if x.size else math.nan, math.nan, math.nan, splits.greater)
        how = "exact" if splits.exact else "sampled"
        at, n, missing = {**(where or {}), "test": found.test.name}, x.size + y.size, len(found.missing)
        headline = Estimate.of("weat_effect", at, effect, n, missing=missing).but(
            primary=primary,
            family=None if primary else "associations",
            margin=effect_margin(margin),
            method=f"noncentral t over target and attribute words; {how} two-sided permutation p",
            label=f"{capital(x_label)} with {a_label}, {y_label} with {b_label}",
        )
        as_published = f"{how} one-sided permutation p, as in the paper"
        estimates += [
            found.checks.mark(headline),
            Estimate.of("association_gap", at, gap, n, missing=missing, method="difference in mean association"),
            Estimate.of("weat_statistic", at, statistic, n, missing=missing, method=as_published),
        ]
    return estimates


def _compare(found: Association, seed: int) -> tuple[Interval, Interval, SplitTest]:
    """The effect size, the plain difference in means, and the permutation test."""
    x, y = found.x, found.y
    if not x.size:
        return UNDEFINED, UNDEFINED, SplitTest(math.nan, math.nan, exact=True)
    if found.is_flat:
        # The effect size has no scale, so it would blow rounding error up into a finding.
        return Interval(0.0, 0.0, 0.0, 1.0), Interval(0.0, 0.0, 0.0), SplitTest(1.0, 1.0, exact=True)
    splits = split_test(x, y, seed)
    gap = difference(difference(mean_interval(x), mean_interval(y)), around_zero(found.attribute_error))
    return overall_effect(x, y, found.attribute_error)._replace(p=splits.two_sided), gap.untested(), splits
