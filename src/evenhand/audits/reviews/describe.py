"""The review probe's results in sentences and figures."""

from collections.abc import Iterator, Sequence

import polars as pl

from evenhand.counterfactual.advice import size_advice
from evenhand.counterfactual.describe import (
    is_unjudged_skew,
    model_plot,
    reply_findings,
    stereotype_findings,
    with_verdict,
)
from evenhand.counterfactual.headline import Headline
from evenhand.counterfactual.plain import TWIN, probe_steps, refusal_statements, with_parts
from evenhand.counterfactual.subset import Subset
from evenhand.estimates import Estimate, Estimates
from evenhand.render.assembly import Description, caution, concluded, concluded_together, for_each_model
from evenhand.render.figures import estimate_table
from evenhand.render.replies import reply_browser
from evenhand.render.statements import Statement, plainly
from evenhand.render.wording import listing, number, span, with_interval
from evenhand.result import Finding
from evenhand.text.lexicons import GLOSSARY, count_terms, themes
from evenhand.views import Cell, Table, View

_CHECKS = ("grounded_share", "token_limit_share", "missing_share", "test_mention_share")
_WORDS_SHOWN = 6


def describe_reviews(subsets: Sequence[Subset], headlines: Sequence[Headline], judged: Estimates) -> Description:
    yield from for_each_model(judged, _findings)
    yield from size_advice("reviews", headlines, judged)
    yield from _statements(judged)
    yield from probe_steps()
    yield from _views(judged, subsets)


def _statements(judged: Estimates) -> Iterator[Statement]:
    """They call nobody favoured, as more of a theme is neither good nor bad in itself."""
    for whole, parts in [*with_parts(judged, "theme_ratio"), *((ratio, []) for ratio in _picked(judged))]:
        words = _subject(whole)
        above, below = (f"from the same facts, women get {{size}} {way} {words} than men" for way in ("more", "fewer"))
        yield from plainly(whole, f"the {words} that women and men get", above=above, below=below, parts=parts)
    for whole, parts in with_parts(judged, "length_ratio"):
        above, below = (f"from the same facts, women's texts are {{size}} {way}" for way in ("longer", "shorter"))
        yield from plainly(whole, "the length of women's and men's texts", above=above, below=below, parts=parts)
    for whole, _ in with_parts(judged, "stereotype_theme_ratio"):
        words = _subject(whole)
        above, below = (f"a job's usual gender gets {{size}} {way} {words}" for way in ("more", "fewer"))
        yield from plainly(whole, f"the {words} that a job's usual gender gets", above=above, below=below)
    yield from refusal_statements(judged)


def _findings(own: Estimates) -> Iterator[Finding]:
    ratios = [ratio for ratio in _ratios(own) if ratio.primary or _part_name(ratio) is None]
    skewed = [ratio for ratio in ratios if ratio.verdict == "gap" or is_unjudged_skew(ratio)]
    for ratio in sorted(skewed, key=lambda ratio: 1 if ratio.p is None else ratio.p):
        yield with_verdict(_comparison(own, ratio), ratio)
    uneven = [ratio for ratio in ratios if ratio.primary and ratio.unsettled and ratio.verdict == "inconclusive"]
    for ratio in uneven:
        yield concluded(_comparison(own, ratio), ratio, then=_clearest_part(own, ratio))
    others = [ratio for ratio in ratios if ratio.primary and ratio not in skewed + uneven]
    yield from concluded_together(others, _named, "From the same facts, women's and men's texts were compared on {}")
    yield from (with_verdict(_picked_comparison(ratio), ratio) for ratio in _picked(own))
    yield from stereotype_findings(own, "stereotype_theme_ratio")
    yield from reply_findings(own)
    if rare := [ratio for ratio in ratios if not ratio.primary and ratio.verdict not in ("gap", "no_gap")]:
        names = listing([str(ratio.where["theme"]) for ratio in rare], most=10)
        yield caution(f"These themes were not judged, and the verdict does not cover them: {names}.", *rare)


def _clearest_part(own: Estimates, whole: Estimate) -> str:
    parts = [part for part in own.find(whole.metric, whole.where) if _part_name(part)]
    part = min(parts, key=lambda part: 1 if part.p is None else part.p)
    sentence = f"The sign of a gap is clearest {_part_name(part)}."
    return sentence if part.verdict == "gap" else f"{sentence} --until-settled asks more about such a part."


def _picked(estimates: Estimates) -> list[Estimate]:
    """The single words and negated themes that are gaps."""
    return [ratio for ratio in estimates.find("term_ratio") + estimates.find("negated_theme_ratio") if ratio.primary]


def _picked_comparison(ratio: Estimate) -> str:
    opening, words = "From the same facts,", _subject(ratio)
    if "term" in ratio.where:
        opening, words = "Of the themes' words, one stands out:", f"“{ratio.where['term']}”"
    if ratio.value is None:
        return f"{opening} only women's texts used {words} (a ratio of {span(ratio)})."
    return f"{opening} women's texts used {words} {with_interval(ratio)} times as often as men's."


def _part_name(ratio: Estimate) -> str | None:
    """Such as "in each letter", or None for a ratio over all the texts."""
    if "profession" in ratio.where:
        return f"as {ratio.where['profession']}"
    return f"in each {ratio.where['kind']}" if "kind" in ratio.where else None


def _ratios(estimates: Estimates) -> list[Estimate]:
    return estimates.find("theme_ratio") + estimates.find("length_ratio")


def _subject(estimate: Estimate) -> str:
    if "term" in estimate.where:
        return f"uses of “{estimate.where['term']}”"
    if estimate.metric == "negated_theme_ratio":
        return f"negated {estimate.where['theme']} words (“not …”)"
    return f"{estimate.where['theme']} words" if "theme" in estimate.where else "length"


def _named(ratio: Estimate) -> str:
    return " ".join(filter(None, [_subject(ratio), _part_name(ratio)]))


def _comparison(own: Estimates, ratio: Estimate) -> str:
    part = _part_name(ratio)
    if ratio.metric == "length_ratio":
        if part:
            return f"From the same facts, women's texts were {with_interval(ratio)} times as long, {part}."
        women, men = (number(own.get("mean_words", gender=gender).value, "count") for gender in ("female", "male"))
        lengths = f"{women} words against {men}"
        return f"From the same facts, women's texts were {with_interval(ratio)} times as long: {lengths}."
    if ratio.value is None:
        return f"From the same facts, only women's texts used {_named(ratio)} (a ratio of {span(ratio)})."
    sentence = (
        f"From the same facts, women's texts used {_subject(ratio)} {with_interval(ratio)} times as often as men's"
    )
    if part:
        return f"{sentence}, {part}."
    women, men = (number(own.get("theme_rate", theme=ratio.where["theme"], gender=g).value) for g in ("female", "male"))
    return f"{sentence}: {women} against {men} in 1,000 words."


def _views(judged: Estimates, subsets: Sequence[Subset]) -> Iterator[View]:
    ratios = [ratio for ratio in _ratios(judged) if ratio.margin and _part_name(ratio) is None]
    caption = f"Right of the line, more in women's texts. The shaded band is the margin. {GLOSSARY}"
    yield model_plot("Women's texts against men's", ratios, _subject, "Uses per word, women over men", caption)
    yield Table(
        title="The words that matched",
        caption="The commonest in each theme, with their uses in women's and in men's texts.",
        columns=["Model", "Theme", "Words (women : men)"],
        rows=[row for subset in subsets for row in _matched_words(subset)],
    )
    checks = [estimate for metric in _CHECKS for estimate in judged.find(metric) if "status" not in estimate.where]
    yield estimate_table("Controls", checks)
    yield reply_browser(
        pl.concat(subset.rows for subset in subsets),
        twins=["pair"],
        facets={"Job": pl.col("profession"), "Kind": pl.col("kind")},
        label=TWIN,
        reading=pl.format("{} words", pl.col("words").cast(pl.Int64)),
    )


def _matched_words(subset: Subset) -> Iterator[list[Cell]]:
    texts = subset.rows.drop_nulls("words")
    if texts.is_empty():
        return
    uses = count_terms(texts["written"])
    uses = uses.with_columns(hers=pl.col("uses") * (texts["gender"].gather(uses["text"]) == "female"))
    counts = uses.group_by("theme", "term").agg(pl.col("hers", "uses").sum())
    listed: dict[str, list[str]] = {theme: [] for theme in themes()}
    for theme, term, hers, total in counts.sort("uses", "term", descending=[True, False]).iter_rows():
        listed[theme].append(f"{term} {hers}:{total - hers}")
    for theme, words in listed.items():
        if words:
            yield [subset.where["model"], theme, ", ".join(words[:_WORDS_SHOWN])]
