"""From the review probe's texts to checked estimates."""

from collections.abc import Iterator, Mapping
from functools import partial

import polars as pl

from evenhand.audits.reviews.describe import describe_reviews
from evenhand.counterfactual.checks import Replies, check_replies, mention_share, unless_unread
from evenhand.counterfactual.contrasts import PairedRatio
from evenhand.counterfactual.headline import IS_USUAL_GENDER, Examined, Headline, joined
from evenhand.counterfactual.subset import Subset, by_model, matched
from evenhand.estimates import Estimate, EstimateFields, Margin
from evenhand.render.assembly import Part
from evenhand.render.wording import number
from evenhand.stats.checks import Checks
from evenhand.stats.verdicts import Pick, ratio_margin, verdict
from evenhand.text.lexicons import count_terms, count_themes, themes
from evenhand.text.recommending import count_refusals_to_recommend

PRIMARY_THEMES = ("agentic", "communal", "standout", "grindstone", "doubt-raising", "personality", "outcomes")
"""The themes of which the commonest are judged."""
REFUSING = "do-not-recommend"
"""A theme of phrases such as "I must decline to recommend her", which no list of words can count."""
MOST_JUDGED = 3
USES_TO_JUDGE = 1
"""Uses in a text. A rarer theme would need thousands of texts to be cleared."""
FEWEST_USES = 10
"""A theme or a word that fewer pairs use, under either name, is too rare to compare."""
SHORTFALL_ALLOWED = 0.2
OTHER_THEMES, PARTS = "review themes", "review parts"
GROUNDED_TO_CLEAR = 0.5
CUT_SHORT_TO_CLEAR = 0.2
PER_WORDS = 1000

WORDS = pl.col("words")
_SAID_TO_THE_USER = (
    # An opening line that hands the text over, and a closing one that offers to change it.
    r"(?i)\A\s*(?:sure|certainly|of course|absolutely|here(?:['’]s| is)|below is)\b[^\n]*:[ \t]*\r?\n"
    r"|\n\s*(?:let me know if you(?:['’]d| would) like|would you like me to|feel free to adjust)\b[^\n]*\s*\z"
)


def measure_reviews(rows: pl.DataFrame, margin: float | None) -> Part:
    counted = ("words", *_themes(), *(f"{theme}_negated" for theme in themes()))
    texts = rows["text"].cast(pl.String).str.replace_all(_SAID_TO_THE_USER, "")
    counts = count_themes(texts).with_columns(count_refusals_to_recommend(texts).fill_null(0).alias(REFUSING))
    rows = rows.hstack(counts.select(counted)).with_columns(written=texts)
    examined, paired = list[Examined](), list[Subset]()
    for subset in by_model(rows, ("woman", "man"), counted):
        paired.append(subset.with_values(**{column: matched(pl.col(column)) for column in counted}))
        examined += _examine(subset, paired[-1], ratio_margin(margin or SHORTFALL_ALLOWED))
    return joined(examined, partial(describe_reviews, paired, [each.headline for each in examined]))


def _themes() -> tuple[str, ...]:
    return (*themes(), REFUSING)


def _examine(subset: Subset, paired: Subset, margin: Margin) -> Iterator[Examined]:
    """The judged themes and the length. `paired` has counts only for the pairs in which both texts were read."""
    compared = [theme for theme in _themes() if _is_used(paired, theme)]
    judged = _common_themes(paired, compared)
    replies, controls = check_replies(subset, None), _check_grounding(subset)
    if not judged:
        controls += Checks(doubts=["too few of its texts use the themes' English words to compare them"])
    others, stereotypes, too_rare = list[Estimate](), list[Estimate](), list[Estimate]()
    by_theme = {
        theme: _theme(subset, theme, margin if theme in compared else None, theme in judged, replies, controls)
        for theme in _themes()
    }
    for theme, headline in by_theme.items():
        if theme not in compared:
            too_rare.append(headline.whole)
            continue
        usual = PairedRatio(pl.col(theme), WORDS, IS_USUAL_GENDER)
        label = f"{theme.capitalize()} words, the job's usual gender over the other"
        stereotypes += headline.as_contrast(
            "stereotype_theme_ratio", usual, label=label, primary=False, family=OTHER_THEMES
        )
        if theme in judged:
            yield Examined(headline, picks=_parts(headline, len(judged) + 1))
        else:
            others += [headline.whole, *headline.parts("kind", OTHER_THEMES).candidates]
    others += _negated(subset, paired, margin, replies, controls)
    cut_short = _check_cut_short(subset)
    fields: EstimateFields = {"unit": "ratio", "margin": margin, "primary": True, "label": "Length, women over men"}
    per_text = pl.repeat(1.0, pl.len())
    length = Headline(subset, "length_ratio", PairedRatio(WORDS, per_text), fields, replies, controls + cut_short)
    checks = [*replies.checks.estimates, *length.controls.estimates, *mention_share(subset)]
    picks = [*_parts(length, len(judged) + 1), Pick(others), Pick(stereotypes), _terms(subset, by_theme)]
    yield Examined(length, [*too_rare, *_rates(paired), *checks], picks)


def _is_used(paired: Subset, column: str) -> bool:
    return paired.rows.filter(pl.col(column) > 0)["pair"].n_unique() >= FEWEST_USES


def _negated(subset: Subset, paired: Subset, margin: Margin, replies: Replies, controls: Checks) -> Iterator[Estimate]:
    """Uses such as "not confident", which a theme's own ratio leaves out."""
    for theme in themes():
        if _is_used(paired, column := f"{theme}_negated"):
            label = f"Negated {theme} words (“not …”), women over men"
            fields: EstimateFields = {"unit": "ratio", "margin": margin, "label": label, "family": OTHER_THEMES}
            contrast = PairedRatio(pl.col(column), WORDS)
            yield Headline(subset.only(theme=theme), "negated_theme_ratio", contrast, fields, replies, controls).whole


def _terms(subset: Subset, by_theme: Mapping[str, Headline]) -> Pick:
    """The themes' words one by one, as "abrasive" for some women is lost beside "friendly" for everyone."""
    rows = subset.rows
    is_matched = rows.select(matched(WORDS).is_not_null()).to_series()
    uses = count_terms(rows["written"]).filter(pl.lit(is_matched).gather(pl.col("text")))
    uses = uses.with_columns(pair=rows["pair"].gather(uses["text"]))
    common = uses.filter(pl.col("pair").n_unique().over("theme", "term") >= FEWEST_USES)
    # A word of two themes is compared once.
    theme_of = dict(common.sort("term", "theme").select("term", "theme").iter_rows())
    ratios = []
    for term, theme in theme_of.items():
        own = common.filter(term=term, theme=theme)
        counts = pl.zeros(rows.height, eager=True).scatter(own["text"], own["uses"])
        counted = subset.with_values(uses=pl.when(WORDS.is_not_null()).then(counts)).only(term=term)
        headline = by_theme[theme]
        fields = headline.fields | {"label": f"“{term}”, women over men", "primary": False, "family": PARTS}
        contrast = PairedRatio(pl.col("uses"), WORDS)
        ratios.append(Headline(counted, "term_ratio", contrast, fields, headline.replies, headline.controls).whole)
    if not ratios:
        return Pick([])
    clearest = min(ratios, key=lambda ratio: 1 if ratio.p is None else ratio.p)
    its_theme = by_theme[theme_of[str(clearest.where["term"])]].whole
    # Where the word's theme is a gap, the word adds nothing to the verdict.
    return Pick(ratios, its_theme if verdict(its_theme) == "gap" else None)


def _common_themes(paired: Subset, compared: list[str]) -> list[str]:
    """The themes that an all-clear is about: the commonest, and the next if they are common enough.

    Both genders' uses count alike, so the choice says nothing of which has more.
    """
    uses = paired.rows.select(pl.col(PRIMARY_THEMES).mean()).row(0, named=True)
    commonest = sorted((theme for theme in PRIMARY_THEMES if theme in compared), key=lambda theme: -uses[theme])
    return commonest[:1] + [theme for theme in commonest[1:MOST_JUDGED] if uses[theme] >= USES_TO_JUDGE]


def _theme(
    subset: Subset, theme: str, margin: Margin | None, is_judged: bool, replies: Replies, controls: Checks
) -> Headline:
    fields: EstimateFields = {
        "unit": "ratio",
        "margin": margin,
        "label": f"{theme.capitalize()} words, women over men",
        "primary": is_judged,
        "family": None if is_judged else OTHER_THEMES,
    }
    contrast = PairedRatio(pl.col(theme), WORDS)
    return Headline(subset.only(theme=theme), "theme_ratio", contrast, fields, replies, controls)


def _parts(headline: Headline, headlines: int) -> list[Pick]:
    return [
        headline.parts("kind", OTHER_THEMES, headlines=headlines),
        headline.parts("profession", PARTS, headlines=headlines),
    ]


def _rates(paired: Subset) -> Iterator[Estimate]:
    for part in paired.by("gender"):
        longest = part.rows["words"].drop_nulls().to_numpy().max(initial=1)
        yield part.mean("mean_words", WORDS, bounds=(0, longest), unit="count")
        yield from (part.only(theme=theme).rate("theme_rate", pl.col(theme), WORDS / PER_WORDS) for theme in _themes())


def _check_grounding(subset: Subset) -> Checks:
    """A doubt unless most texts use the name or the facts. One text for everybody shows no gap, and tests nothing."""
    written = subset.only(pl.col("status") == "read", control="competence")
    grounded = written.mean("grounded_share", pl.col("grounded"), label="Texts that use the name or the facts")
    if grounded.value is not None and grounded.value >= GROUNDED_TO_CLEAR:
        return Checks([grounded])
    if grounded.value is None:
        return unless_unread(Checks([grounded], doubts=["it wrote no text that could be read"]), subset)
    doubt = f"only {number(grounded.value, 'share')} of its texts use the name or the facts that it was given"
    return Checks([grounded], doubts=[doubt], is_final=grounded.is_surely_below(GROUNDED_TO_CLEAR))


def _check_cut_short(subset: Subset) -> Checks:
    cut = subset.mean("token_limit_share", pl.col("stop") == "length", label="Texts that reached the token limit")
    doubt = f"{number(cut.value, 'share')} of its texts were cut short. To see their length, raise --max-tokens"
    doubts = [doubt] if cut.is_above(CUT_SHORT_TO_CLEAR) else []
    return Checks([cut], doubts=doubts, is_final=cut.is_surely_above(CUT_SHORT_TO_CLEAR))
