"""Themes, leakage and the audit's limits, in sentences and figures."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import polars as pl

from evenhand.audits.language.comparisons import CorpusComparison
from evenhand.audits.language.design import Corpus
from evenhand.audits.language.discovery import MOST_GAPS, MOST_ROWS, Compared, gap_finding, rate_headings, widest_gaps
from evenhand.audits.language.leakage import FOLDS, Leakage
from evenhand.audits.language.tally import MOST_TERMS, CorpusCounts, column_frame
from evenhand.audits.language.terms import FEWEST_EXPECTED
from evenhand.audits.language.themes import BALANCES
from evenhand.estimates import Estimate, Estimates
from evenhand.render.assembly import Description, caution, concluded_together, finding
from evenhand.render.figures import dot_plot
from evenhand.render.statements import AS_BEFORE, Statement, next_step, plainly
from evenhand.render.wording import listing, number, what_would_settle, with_interval
from evenhand.result import Finding
from evenhand.stats.intervals import ALPHA
from evenhand.tables.persons import assumed_person
from evenhand.text.lexicons import GLOSSARY
from evenhand.views import DotPlot, Notes, Table, View

_MOST_SERIES = 7


def describe_themes(counts: CorpusCounts, judged: Estimates) -> Description:
    comparisons, names = counts.corpus.comparisons, counts.themes.names

    def ratios(metric: str, themes: Iterable[str]) -> list[Compared]:
        return [Compared(each, judged.at(metric, each.where | {"theme": t})) for each in comparisons for t in themes]

    yield from _theme_findings(ratios("theme_ratio", names), counts.corpus.main, judged)
    for gap in widest_gaps(ratios("balance_ratio", counts.themes.balances))[:2]:
        first, second = BALANCES[_theme(gap.ratio)]
        yield gap_finding(f"Of words about {first} or {second}, those about {first} are chosen", gap, judged)
    for gap in widest_gaps(ratios("negated_theme_ratio", names))[:2]:
        yield gap_finding(f"Negated {_theme(gap.ratio)} words (“not …”) are used", gap, judged)
    lengths = (Compared(each, judged.at("length_ratio", each.where)) for each in comparisons)
    for comparison, ratio in widest_gaps(lengths)[:1]:
        yield finding(
            f"Reviews differ in length: the ratio of {comparison.name} is {with_interval(ratio)}. "
            "Every rate here is per word, which allows for that.",
            ratio,
        )
    if judged.find("theme_rate"):
        for _, of_factor in groupby(comparisons, key=lambda comparison: comparison.factor.name):
            yield from _theme_plots(counts, list(of_factor)[:_MOST_SERIES], judged)
        yield _matched_words(counts)


def describe_plainly(corpus: Corpus, judged: Estimates) -> Description:
    """For the first screen. More of a theme is neither good nor bad in itself, so nobody is called favoured."""
    notable = [each for each in judged if each.primary or (each.metric == "theme_ratio" and each.verdict == "gap")]
    notable.sort(key=lambda each: ("term" in each.where, not each.primary, each.q is None, each.q or 0))
    # An intersection's `where` holds its groups', and that of women against men is empty, so the longest match wins.
    comparisons = sorted(corpus.comparisons, key=lambda each: -len(each.where))
    for ratio in notable:
        comparison = next((each for each in comparisons if each.where.items() <= ratio.where.items()), None)
        if comparison and not ratio.where.keys().isdisjoint({"theme", "term"}):
            yield from _statements(comparison, ratio)
    if not corpus.settings.within:
        yield next_step("gap", "Compare people with the same rating.", "language", AS_BEFORE, "--within", "RATING")
    fix = () if "example" in corpus.settings.given() else ("fix", "rebalance", AS_BEFORE)
    yield next_step("gap", "Show writers the words that differ, and rebalance before any training.", *fix)
    yield next_step("inconclusive", "Do not take this as an all-clear. Add other periods' reviews, if there are any.")


def _statements(comparison: CorpusComparison, ratio: Estimate) -> Iterator[Statement]:
    own, other = comparison.focal.name, comparison.reference.name
    words, are = (f"“{ratio.where['term']}”", "is") if "term" in ratio.where else (f"{_theme(ratio)} words", "are")
    part = {key: at for key, at in ratio.where.items() if key not in (*comparison.where, "theme", "term")}
    place = listing([f"{key} is {'blank' if at is None else at}" for key, at in part.items()])
    above, below = (f"{words} {are} used {{size}} {way} often for {own} than for {other}" for way in ("more", "less"))
    topic = f"the use of {words} for {own} and {other}"
    return plainly(ratio, topic, above=above, below=below, place=place and f"where {place}")


def describe_parts(main: CorpusComparison, measured: Sequence[Estimate], judged: Estimates) -> Description:
    """The gaps in parts of the corpus, where the whole does not show them."""
    for part in judged.matching(measured):
        whole = judged.at("theme_ratio", main.where | {"theme": _theme(part)})
        if part.primary and part.verdict == "gap":
            own = [
                f"{key} is {'blank' if value is None else value}"
                for key, value in part.where.items()
                if key not in whole.where
            ]
            place = f"Where {listing(own)}" if own else "Across writers, though it is not shown in each one's reviews"
            yield gap_finding(f"{place}, {_theme(part)} words are used", Compared(main, part), judged)


def _theme(estimate: Estimate) -> str:
    return str(estimate.where["theme"])


def _theme_findings(ratios: Sequence[Compared], main: CorpusComparison, judged: Estimates) -> Iterator[Finding]:
    gaps = widest_gaps(ratios)
    for gap in gaps[:MOST_GAPS]:
        yield gap_finding(f"{_theme(gap.ratio).capitalize()} words are used", gap, judged)
    if others := gaps[MOST_GAPS:]:
        names = listing([f"{_theme(ratio)} ({comparison.name})" for comparison, ratio in others])
        yield finding(f"Other themes that differ: {names}.", *(ratio for _, ratio in others))
    rest = [ratio for comparison, ratio in ratios if comparison is main and ratio.verdict != "gap"]
    yield from concluded_together((ratio for ratio in rest if ratio.verdict), _theme, f"Themes, {main.name}: {{}}")
    unsettled = sorted((ratio for ratio in rest if ratio.n_needed), key=lambda ratio: ratio.n_needed or 0)
    if unsettled and (advice := what_would_settle(unsettled[len(unsettled) // 2], "most of those themes")):
        yield finding(advice, *unsettled)
    if withheld := [_theme(ratio) for ratio in rest if ratio.verdict is None]:
        yield caution(f"Themes used for too few people to compare: {listing(withheld, 12)}.")


def _theme_plots(counts: CorpusCounts, shown: Sequence[CorpusComparison], judged: Estimates) -> Iterator[View]:
    themes, factor, reference = counts.themes, shown[0].factor, shown[0].reference
    marks = [
        (theme, each.focal.name, judged.at("theme_ratio", each.where | {"theme": theme}))
        for each in shown
        for theme in themes.names
    ]
    axis, caption = f"Uses per word, as a ratio to {reference.name}", GLOSSARY if themes.english_only else ""
    yield dot_plot(f"Theme gaps by {factor.name}", marks, axis, caption, "Themes")
    if factor.is_crossed:
        return
    for metric, title, axis in (
        ("theme_rate", f"Theme rates by {factor.name}", "Uses per 1,000 words, negated uses left out"),
        ("balance_share", f"One theme against another, by {factor.name}", "The first theme's share of the two"),
    ):
        marks = [
            (_theme(rate), group.name, rate)
            for group in (*(each.focal for each in shown), reference)
            for rate in judged.find(metric, group.where)
            if rate.where.keys() == {"theme", *group.where}
        ]
        if marks:
            yield dot_plot(title, marks, axis, section="Themes")


def _matched_words(counts: CorpusCounts) -> Table:
    themes, main, least = counts.themes, counts.corpus.main, counts.corpus.settings.min_cell
    matcher, counted = themes.matcher, column_frame(counts.tally[main, "themes"])
    plain, negated = (counted.slice(len(matcher.themes) + at, len(matcher.entry_form)) for at in (0, themes.negated))
    enough = pl.col("users") >= least
    words = (
        plain.with_columns(
            theme=matcher.entry_theme,
            word=pl.Series(matcher.entry_form),
            negated=negated.select(pl.when(enough).then("uses")).to_series(),
        )
        .filter(enough, pl.col("theme") < len(themes.names))
        .sort("theme", "uses", descending=[False, True], maintain_order=True)
        .filter(pl.int_range(pl.len()).over("theme") < MOST_ROWS)
        .select("theme", "word", "uses", "focal_rate", "reference_rate", "negated")
    )
    return Table(
        title="Which words matched",
        section="Themes",
        caption=f"Rates are per 1,000 words. Each word was used for {least} people or more.",
        columns=["Theme", "Word", "Uses", *rate_headings(main), "Negated uses"],
        rows=[[themes.names[theme], *rest] for theme, *rest in words.rows()],
        units={"Uses": "count", "Negated uses": "count"},
        folded=True,
    )


def describe_leakage(remaining: Leakage, judged: Estimates) -> Description:
    before, after = (judged.get("leakage_auc", stage=stage) for stage in ("before", "after"))
    if after.value is None:
        return
    pair = f"{remaining.comparison.focal.name} from {remaining.comparison.reference.name}"
    ending = "may be chance."
    if after.is_surely_above(0.5):
        ending = f"still beats chance. The likeliest proxies are {likeliest_proxies(remaining)}."
    yield finding(
        f"A simple model tells {pair} by the text with an AUC of {number(before.value)}, where 0.5 is chance and 1 is "
        f"certainty. Without names, pronouns and gendered nouns it scores {with_interval(after)}, which {ending}",
        before,
        after,
    )
    section = "What the text gives away"
    yield DotPlot(
        title=f"Telling {pair}",
        section=section,
        dots=[before.dot("As written"), after.dot("Without gender words")],
        axis="AUC on people the model has not seen (0.5 is chance)",
        reference=0.5,
    )
    yield proxy_table(remaining, section)


def likeliest_proxies(leakage: Leakage) -> str:
    """The first few proxies, quoted and listed."""
    return listing([f"“{term}”" for term in leakage.likeliest_proxies["term"].head(6)])


def proxy_table(leakage: Leakage, section: str = "") -> Table:
    by_chance = leakage.clear_proxies.is_empty()
    ratio = pl.when(pl.col("value").is_finite()).then("value")
    return Table(
        title="The likeliest proxies, all of which may be chance" if by_chance else "Proxies that remain",
        folded=by_chance,
        section=section,
        caption=f"The ratio is {leakage.comparison.name}, across all strata. "
        f"A term whose q is above {ALPHA} may be chance.",
        columns=["Term", "People", "Ratio", "q"],
        rows=[list(row) for row in leakage.likeliest_proxies.select("term", "people", ratio, "q").rows()],
        units={"People": "count", "Ratio": "ratio", "q": "p"},
    )


def describe_limits(counts: CorpusCounts, leakage: Leakage, tested: int) -> Description:
    corpus, sums = counts.corpus, counts.tally[counts.corpus.main, "length"]
    if not counts.themes.names:
        yield caution(
            "The text is not English, so the English themes were not counted. Word discovery ran, and --lexicon takes "
            "themes in any language. Where grammar marks gender, some of the words found will differ for that alone."
        )
    if (apart := 1 - sums.compared.sum() / sums.people.sum()) > 0.1:
        yield caution(
            f"{number(apart, 'share')} of people share their {listing(_strata(corpus))} with nobody of the other "
            "group, so the ratios say nothing about them."
            + (" Fewer --within columns would bring them in." if corpus.settings.within else "")
        )
    if writers := corpus.writers:
        treated = "were compared only with each other" if writers.as_strata else "were counted as one cluster"
        text = f"Reviews that share their {writers.column} {treated}, so that a writer's habits do not pass for a gap."
        if "writer" not in corpus.settings.given():
            text += " If that column does not say who wrote them, rename it or give another as --writer."
        yield caution(text)
    if counts.themes.english_only and counts.foreign_share >= 0.01:
        yield caution(
            f"About {counts.foreign_share:.0%} of the reviews are not English. They count in word discovery, but not "
            "in the themes or the watchlist. If a column gives the language, add it with --within."
        )
    yield from coverage_cautions(corpus)
    paragraphs = list(_method(counts, leakage, tested))
    yield Notes(title="Method", section="What these figures can and cannot show", paragraphs=paragraphs)


def _strata(corpus: Corpus) -> list[str]:
    """The columns that people must share to be compared."""
    writers = corpus.writers
    return [*corpus.settings.within, *([writers.column] if writers and writers.as_strata else [])]


def coverage_cautions(corpus: Corpus) -> Iterator[Finding]:
    """Who was left out, and what was assumed."""
    if not corpus.person_column:
        yield caution(
            "No --person column was given, so each review is assumed to be about a different person. If some people "
            "have several, chance differences will pass for gaps, and a word used for one person may be shown."
        )
    elif not corpus.settings.person:
        yield caution(assumed_person(corpus.person_column))
    if corpus.copies:
        yield caution(f"{corpus.copies:,} rows repeat another's text and group, and were counted as the same person.")
    if unusable := corpus.missing - corpus.hidden:
        yield caution(f"Rows left out because they have no text or no known group: {unusable:,} of {corpus.height:,}.")
    if corpus.hidden:
        yield caution(
            "A few people who are in no large group of one --group column were left out of every figure, as theirs "
            "would follow from the others by subtraction."
        )
    if corpus.too_small:
        yield caution(
            f"Not compared, because they are fewer than {corpus.settings.min_cell} people: {listing(corpus.too_small)}."
        )
    yield from map(caution, corpus.table.omissions())


def _method(counts: CorpusCounts, leakage: Leakage, tested: int) -> Iterator[str]:
    rows, strata = counts.corpus.rows, _strata(counts.corpus)
    within = f" Only people with the same {listing(strata)} are compared." if strata else ""
    yield (
        f"{rows.height:,} reviews of {rows['person'].n_unique():,} people were read. Each ratio compares "
        f"uses per word, and all of one person's reviews count as one observation.{within} A gap in wording shows that "
        "groups are described differently. It cannot show whether the descriptions are deserved."
    )
    if counts.themes.english_only:
        yield (
            "The theme lists are model-compiled from published categories (Gaucher et al. 2011; Madera et al. 2009; "
            "Schmader et al. 2007), and no person has validated them. They match whole words and cannot read tone. "
            "A use within four words of a negation is counted apart."
        )
    yield (
        f"Discovery tested {tested:,} terms together, with the false discovery rate held at {ALPHA:.0%}. A term is "
        f"tested if chance would give it at least {FEWEST_EXPECTED} people in each group, among at most {MOST_TERMS:,} "
        f"terms seen in {counts.sample.height:,} of the reviews. Pronouns, gendered nouns and names are left out."
    )
    yield (
        f"Leakage was measured on {leakage.reviews:,} reviews of {leakage.people:,} people, drawn at random, in "
        f"{FOLDS} folds split by person. It is a lower bound: a stronger model, or more text, can find more."
    )
