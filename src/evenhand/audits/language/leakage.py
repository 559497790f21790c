"""How well the text gives a person's group away, and through which words."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from evenhand.audits.language.corpus import Comparison
from evenhand.audits.language.tally import compare, in_cells
from evenhand.audits.language.terms import choose_terms
from evenhand.stats.auc import placements
from evenhand.stats.counts import rate_ratios, scores
from evenhand.stats.intervals import UNDEFINED, Interval, normal_p, wilson
from evenhand.stats.verdicts import benjamini_hochberg
from evenhand.text.tokens import tokenize

FOLDS = 5
MOST_REVIEWS = 20_000
MOST_BYTES = 5 * 2**20
FEWEST_PEOPLE = 2 * FOLDS
_MOST_TERMS = 50_000
_PROXIES = 20


@dataclass(frozen=True)
class Leakage:
    auc: Interval
    people: int
    reviews: int
    proxies: pl.DataFrame
    """The most telling terms: `term`, `people`, the ratio of rates as `value`, `low` and `high`, and `q`."""


def leakage_sample(reviews: pl.DataFrame, comparison: Comparison) -> pl.DataFrame:
    """The first reviews of either group in a random sample of people, up to the limits."""
    either = reviews.filter(pl.Series((comparison.focal.kinds | comparison.reference.kinds)[reviews["kind"]]))
    return either.filter(pl.col("size").cast(pl.Int64).cum_sum() <= MOST_BYTES).head(MOST_REVIEWS)


def measure_leakage(
    reviews: pl.DataFrame, comparison: Comparison, min_people: int, seed: int, names: pl.Series | None = None
) -> Leakage:
    """The AUC of a ridge classifier on tf-idf terms, for people that it was not trained on.

    Given the corpus's `names`, the classifier sees no names, pronouns or gendered nouns.
    """
    # A model trained on the text is not told the strata, so none are used here.
    reviews, cells, cell = in_cells(reviews.with_columns(stratum=0))
    person, focal = reviews["person"].to_numpy(), comparison.focal.kinds[reviews["kind"]]
    tokens = tokenize(reviews["text"], names)
    terms = choose_terms(tokens, 2, _MOST_TERMS, trivial=names is None)
    counts = terms.count(tokens, np.arange(reviews.height), reviews.height)
    words = np.bincount(cell, tokens.lengths).astype(float)
    sums = compare(comparison, cells, terms.count(tokens, cell, cells.height), words)
    proxies = (
        pl.DataFrame({"term": terms.spellings(), "people": sums.users, **rate_ratios(sums)._asdict()})
        .with_columns(strength=np.abs(scores(sums)))
        .filter(pl.col("people") >= max(min_people, FEWEST_PEOPLE), pl.col("p").is_not_nan())
    )
    proxies = proxies.with_columns(q=benjamini_hochberg(proxies["p"])).sort("strength", "term", descending=True)
    enough = sums.people.min() >= FEWEST_PEOPLE
    auc = _auc(_held_out_scores(counts, focal, person, seed), focal, person) if enough else UNDEFINED
    return Leakage(auc, reviews["person"].n_unique(), reviews.height, _without_echoes(proxies.head(5 * _PROXIES)))


def _without_echoes(proxies: pl.DataFrame) -> pl.DataFrame:
    """The first of them, less each phrase that says no more than a word inside it."""
    strength = dict(proxies.select("term", "strength").iter_rows())
    echoes = [
        term
        for term in strength
        if " " in term and any(strength.get(word, 0) > 0.9 * strength[term] for word in term.split())
    ]
    return proxies.filter(~pl.col("term").is_in(echoes)).head(_PROXIES)


def _held_out_scores(
    counts: sparse.csc_array, focal: NDArray[np.bool_], person: NDArray[np.integer], seed: int
) -> NDArray[np.float64]:
    features = _tf_idf(counts)
    _, first, number = np.unique(person, return_index=True, return_inverse=True)
    dealt = np.lexsort([np.random.default_rng(seed).random(first.size), focal[first]])
    fold = (np.argsort(dealt) % FOLDS)[number]
    predicted = np.empty(focal.size)
    for held in range(FOLDS):
        train, target = features[fold != held], focal[fold != held]
        centre = train.mean(0)
        # Centring stands in for an intercept, which would differ by fold and blur the pooled ranking.
        centred = LinearOperator(
            train.shape,
            matvec=lambda weights, x=train, mean=centre: x @ weights - mean @ weights,
            rmatvec=lambda errors, x=train, mean=centre: x.T @ errors - mean * errors.sum(),
            dtype=float,
        )
        weights = lsqr(centred, target - target.mean(), damp=1.5, iter_lim=12)[0]
        predicted[fold == held] = features[fold == held] @ weights - centre @ weights
    return predicted


def _tf_idf(counts: sparse.csc_array) -> sparse.csr_array:
    rarity = 1 + np.log((1 + counts.shape[0]) / (1 + np.diff(counts.indptr)))
    features = counts.tocsr().astype(float)
    features.data = (1 + np.log(features.data)) * rarity[features.indices]
    features.data /= np.repeat(np.sqrt(features.power(2).sum(1)), np.diff(features.indptr))
    return features


def _auc(predicted: NDArray[np.float64], focal: NDArray[np.bool_], person: NDArray[np.integer]) -> Interval:
    """The AUC, with the variance of its placement values summed by person (Obuchowski 1997)."""
    predicted = predicted.round(9)
    influence = np.empty(predicted.size)
    for side, sign in ((~focal, -1), (focal, 1)):
        beaten = placements(predicted, side)
        value = float(np.mean(beaten))
        influence[side] = sign * (beaten - value) / side.sum()
    # Each pair of people meets twice, as each trains the model that scores the other. That can double the variance.
    variance = 2 * float((np.bincount(np.unique(person, return_inverse=True)[1], influence) ** 2).sum())
    effective = value * (1 - value) / variance if variance > 1e-12 else np.unique(person).size
    # No text can do worse than chance. A held-out score below it is noise, and must not read as a reversed gap.
    value = max(value, 0.5)
    return wilson(value * effective, effective)._replace(p=normal_p((value - 0.5) * 2 * math.sqrt(effective)))
