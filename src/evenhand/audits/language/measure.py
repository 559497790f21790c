"""From a corpus's sums to its estimates.

The watchlist holds a fifth of the budget for false discoveries. A watched word always has an estimate, whose value is
null if too few people have it. Each `q` is corrected over every term that was tested, not only those reported.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from evenhand.audits.language.comparisons import CorpusComparison
from evenhand.audits.language.describe import (
    describe_leakage,
    describe_limits,
    describe_parts,
    describe_plainly,
    describe_themes,
)
from evenhand.audits.language.design import read_corpus
from evenhand.audits.language.discovery import CLEAREST, describe_terms, excerpts
from evenhand.audits.language.estimator import Estimator, pick_among
from evenhand.audits.language.leakage import leakage_sample, measure_leakage
from evenhand.audits.language.settings import LanguageSettings
from evenhand.audits.language.tally import ACROSS_WRITERS, CorpusCounts, column_frame, count_corpus
from evenhand.audits.language.terms import FEWEST_EXPECTED
from evenhand.audits.language.themes import read_lexicon
from evenhand.audits.language.threads import in_threads
from evenhand.estimates import Estimate, Estimates, Key, Margin, Where
from evenhand.render.assembly import Analysis, Part
from evenhand.settings import TableSource
from evenhand.stats.counts import Sums, group_rates
from evenhand.stats.intervals import ALPHA, UNDEFINED, Interval
from evenhand.stats.verdicts import Pick, benjamini_hochberg, ratio_margin
from evenhand.text.lexicons import WATCHLIST

MOST_TERMS_REPORTED = 2000
WATCHLIST_SHARE = 0.2
"""The part of the false-discovery budget that the watchlist holds, however many other terms there are."""


def measure_language(source: TableSource, settings: LanguageSettings) -> Analysis:
    margin, lexicon = ratio_margin(settings.margin), read_lexicon(settings)
    corpus = read_corpus(source, settings)
    counts = count_corpus(corpus, lexicon, settings.watchlist or WATCHLIST)
    sample = leakage_sample(counts.sample, corpus.main)
    before, after = in_threads(partial(measure_leakage, corpus, sample), [None, counts.names])
    estimator, terms = Estimator(corpus, margin), _tested_terms(counts)
    tested, reported = terms["p"].count(), _reported_terms(terms, margin)
    themes = _theme_part(estimator, counts)
    has_headline = any(estimate.primary for estimate in themes.estimates)
    parts = [
        themes,
        _parts(estimator, counts, Estimates(themes.estimates)),
        _term_part(estimator, counts, reported, tested, is_headline=not has_headline),
        Part(
            [before.estimate("before"), after.estimate("after"), *after.proxy_estimates()],
            partial(describe_leakage, after),
        ),
        Part(describe=partial(excerpts, counts, reported, settings.excerpts)),
        Part(describe=lambda _: describe_limits(counts, after, tested)),
        Part(describe=partial(describe_plainly, corpus)),
    ]
    subject = f"synthetic {settings.example} reviews: no row is a real person" if settings.example else corpus.name
    provenance = corpus.provenance() | {"terms_tested": tested, "lexicon": counts.themes.source}
    return Analysis("language", f"The language of {subject}", parts, provenance)


def _theme_part(estimator: Estimator, counts: CorpusCounts) -> Part:
    by_key: dict[Key, Estimate] = {}
    for comparison in counts.corpus.comparisons:
        for estimate in _themes(estimator, counts, comparison):
            # The reference's own rates come with every comparison. The first are kept.
            by_key.setdefault(estimate.key, estimate)
    estimates = list(by_key.values())
    other_groups = [estimate for estimate in estimates if estimate.metric == "theme_ratio" and not estimate.primary]
    return Part(estimates, partial(describe_themes, counts), [Pick(other_groups, prefix=CLEAREST)])


def _parts(estimator: Estimator, counts: CorpusCounts, wholes: Estimates) -> Part:
    """The main comparison's themes in each part of the corpus, and across writers where they are strata."""
    main, names = counts.corpus.main, counts.themes.names

    def ratios(metric: str, where: Where, sums: Sums, label: str = "") -> dict[str, Estimate]:
        return {
            theme: estimator.ratio(
                metric,
                main.where | {"theme": theme} | where,
                row,
                sums,
                family="themes in parts",
                label=f"{theme.capitalize()} words, {main.name}{label}",
            )
            for theme, row in zip(names, column_frame(sums).iter_rows(named=True), strict=True)
        }

    divisions = [
        [ratios("theme_ratio", where, counts.tally[main, (number, part)]) for part, where in enumerate(split.parts)]
        for number, split in enumerate(counts.splits if names else ())
    ]
    if names and (across := counts.tally.get((main, ACROSS_WRITERS))):
        divisions.append([ratios("theme_ratio_across_writers", {}, across, ", across writers")])
    picks = []
    for theme in names if divisions else ():
        if (whole := wholes.at("theme_ratio", main.where | {"theme": theme})).primary:
            picks.append(pick_among(whole, [[part[theme] for part in division] for division in divisions]))
    estimates = [part for pick in picks for part in pick.candidates]
    return Part(estimates, partial(describe_parts, main, estimates), picks)


def _themes(estimator: Estimator, counts: CorpusCounts, comparison: CorpusComparison) -> Iterator[Estimate]:
    """One comparison's themes, its balances between two themes, and the length of its reviews."""
    themes, sums = counts.themes, counts.tally[comparison, "themes"]
    rates = partial(_rates, comparison, estimator.corpus.settings.min_cell)
    rows, family = column_frame(sums), None if comparison.primary else f"themes by {comparison.factor.name}"
    for column, theme in enumerate(themes.names):
        where, label = comparison.where | {"theme": theme}, f"{theme.capitalize()} words, {comparison.name}"
        plain, negated = rows.row(column, named=True), rows.row(column + themes.negated, named=True)
        yield estimator.ratio("theme_ratio", where, plain, sums, primary=comparison.primary, family=family, label=label)
        if not comparison.factor.is_crossed:
            yield estimator.ratio("negated_theme_ratio", where, negated, sums, family="negated themes")
    yield from rates("theme_rate", sums, [{"theme": theme} for theme in themes.names], per=1000)
    for balance in themes.balances:
        sums, where = counts.tally[comparison, balance], comparison.where | {"theme": balance}
        yield estimator.ratio("balance_ratio", where, column_frame(sums).row(0, named=True), sums, family="balances")
        yield from rates("balance_share", sums, [{"theme": balance}], is_share=True)
    sums = counts.tally[comparison, "length"]
    yield estimator.ratio(
        "length_ratio", comparison.where, column_frame(sums).row(0, named=True), sums, family="length"
    )
    yield from rates("mean_words", sums, [{}])


def _rates(
    comparison: CorpusComparison,
    least: int,
    metric: str,
    sums: Sums,
    columns: Sequence[Where],
    *,
    per: int = 1,
    is_share: bool = False,
) -> Iterator[Estimate]:
    """Each group's own rate in the first columns of `sums`, unless it could identify someone."""
    rates = group_rates(sums)
    method = "score interval, by person" + (f"; per {per:,} words" if per > 1 else "")
    for side, group in enumerate((comparison.focal, comparison.reference)):
        people = int(sums.people[side, 0])
        for column, where in enumerate(columns):
            if people < least or 0 < sums.users[column] < least:
                continue
            value, low, high = (per * bound[side, column] for bound in (rates.value, rates.low, rates.high))
            interval = Interval(value, low, high).within(most=1 if is_share else math.inf)
            yield Estimate.of(
                metric, group.where | where, interval, people, method=method, unit="share" if is_share else "number"
            )


def _term_part(
    estimator: Estimator, counts: CorpusCounts, reported: pl.DataFrame, tested: int, *, is_headline: bool
) -> Part:
    """The clearest term joins the headline if it is a gap. Where no theme can be compared, it is the headline."""
    terms = []
    for row in reported.iter_rows(named=True):
        comparison = counts.corpus.comparisons[row["comparison"]]
        sums = counts.tally[comparison, "themes" if row["watched"] else "terms"]
        where, label = comparison.where | {"term": row["term"]}, f"“{row['term']}”, {comparison.name}"
        terms.append(estimator.ratio("term_ratio", where, row, sums, q=row["q"], label=label))
    describe = partial(describe_terms, counts, reported, tested)
    if is_headline and not tested:
        reason = next((term.unmeasurable for term in terms if term.unmeasurable), "too few words could be tested")
        nothing = Estimate.of(
            f"{CLEAREST}term_ratio", {}, UNDEFINED, 0, primary=True, label="Words that differ", unmeasurable=reason
        )
        return Part([*terms, nothing], describe)
    return Part(terms, describe, [Pick(terms, among=tested, always=is_headline, prefix=CLEAREST)])


def _tested_terms(counts: CorpusCounts) -> pl.DataFrame:
    """`column_frame` for each term and `comparison`, clearest first, with `q` from one correction a group column."""
    themes, spellings = counts.themes, counts.terms.spellings()
    watchlist = pl.Series("term", themes.watchlist)
    is_watched = pl.col("term").str.replace_all("-", " ").is_in(watchlist.str.replace_all("-", " ").implode())
    shown = pl.col("users") >= counts.corpus.settings.min_cell
    families: dict[str, list[pl.DataFrame]] = {}
    for number, comparison in enumerate(counts.corpus.uncrossed):
        found = column_frame(counts.tally[comparison, "terms"]).with_columns(spellings, watched=False)
        common = found.filter(pl.col("expected") >= FEWEST_EXPECTED - 1e-9, shown, ~is_watched)
        listed, first = column_frame(counts.tally[comparison, "themes"]), len(themes.names)
        negated = listed.slice(first + themes.negated, len(watchlist)).select(pl.when(shown).then("uses")).to_series()
        watched = listed.slice(first, len(watchlist)).with_columns(watchlist, watched=True, negated=negated)
        both = pl.concat([watched, common], how="diagonal").with_columns(comparison=number)
        families.setdefault(comparison.factor.name, []).append(both)
    p = pl.when(shown).then(pl.col("p").fill_nan(None))
    ranked = [pl.concat(frames).with_columns(p=p).sort("p", "term", nulls_last=True) for frames in families.values()]
    return pl.concat(family.with_columns(q=_weighted_q(family["p"], family["watched"])) for family in ranked)


def _weighted_q(p: pl.Series, watched: pl.Series) -> pl.Series:
    """Each term's q, where the watchlist holds at least `WATCHLIST_SHARE` of the budget. Null p's must come last."""
    values = p.drop_nulls().to_numpy()
    on_list, weights = watched.to_numpy()[: values.size], None
    if on_list.any() and (listed := on_list.mean()) < WATCHLIST_SHARE:
        weights = np.where(on_list, WATCHLIST_SHARE / listed, (1 - WATCHLIST_SHARE) / (1 - listed))
    return pl.Series(benjamini_hochberg(values, weights)).extend_constant(None, p.null_count())


def _reported_terms(terms: pl.DataFrame, margin: Margin) -> pl.DataFrame:
    """The watchlist, and of the rest the clearest differences and the commonest terms; the clearest first.

    Each comparison's least certain term is among them. So if every reported term is cleared, so is every tested one.
    """
    # In a large corpus the smallest p's belong to common words with tiny gaps, so gaps go by their least size.
    least_size = pl.max_horizontal("low", 1 / pl.col("high"))
    matters = (pl.col("q") < ALPHA) & ((pl.col("low") < margin.low) | (pl.col("high") > margin.high))
    ranked = terms.sort(pl.when(matters).then(-least_size), "q", "p", nulls_last=True, maintain_order=True)
    greatest_size = pl.when(pl.col("q").is_not_null()).then(pl.max_horizontal("high", 1 / pl.col("low")))
    is_least_certain = greatest_size.rank("ordinal", descending=True) == 1
    place = pl.min_horizontal(pl.int_range(pl.len()), pl.col("uses").rank("ordinal", descending=True))
    rank = pl.when(is_least_certain).then(0).otherwise(place).rank("ordinal")
    each = MOST_TERMS_REPORTED // terms["comparison"].n_unique()
    return ranked.filter(pl.col("watched") | (rank <= each).over("comparison"))
