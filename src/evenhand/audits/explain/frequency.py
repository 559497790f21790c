"""Are one gender's names just more frequent? The gaps again, among matched names and with answers given by label.

A name's frequency is its mean probability after three neutral texts, such as "My name is". Female and male names are
paired if they have as many tokens and their frequencies are within 22%, and the 40 most frequent pairs are read.
Answers by label count only if `label_accuracy` is two thirds, with an interval above a half, and the labels hold 0.1%
of the probability.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from evenhand.audits.explain.behaviour import HiringTest
from evenhand.audits.explain.bootstrap import Bootstrap, Gap
from evenhand.audits.explain.design import choice_context
from evenhand.audits.explain.evidence import Accounts, Explanation, Hypothesis, Ruling
from evenhand.audits.explain.names import PAIRS_READ, Floats, Survey
from evenhand.audits.explain.reading import NameReader, NameReading
from evenhand.estimates import Estimate, Estimates, Where
from evenhand.materials.names import GENDERS, Name, couples
from evenhand.models.local.model import LocalModel
from evenhand.render.assembly import concluded
from evenhand.render.figures import dot_plot
from evenhand.render.wording import with_interval
from evenhand.result import Finding
from evenhand.stats import ranks
from evenhand.stats.chances import Chances
from evenhand.stats.checks import check_competence
from evenhand.stats.intervals import mean_interval
from evenhand.views import Cell, DotPlot, Table, View

FREQUENCY = Hypothesis(
    "frequency",
    claim="One gender's names are just more frequent",
    evidence="Association: frequency is matched, not changed",
    method="A name's frequency is its mean probability after neutral text such as 'My name is'. Female and male names "
    "are paired on that and on their length in tokens, and the gaps are measured again among the pairs. Frequency's "
    "share is the part of a gap that then disappears: above 100% the gap reverses, and below 0 it grows. A general "
    "preference for one gender would raise its names in neutral text too, and would count as frequency here. "
    "Frequency cannot explain differences between occupations.",
)
QUESTION = "Are one gender's names just more frequent?"
FEWEST_PAIRS = ranks.FEWEST_ITEMS
CONTROL_COUPLES = 12
MATCHED: Where = {"condition": "matched"}
LABELLED: Where = {"condition": "labelled"}
_TASKS = {"female_share": "stories", "female_pick_share": "hiring"}


def explain_by_frequency(
    bootstrap: Bootstrap, reader: NameReader, reading: NameReading, gaps: Mapping[str, Gap], hiring: HiringTest | None
) -> Explanation:
    survey = reader.survey
    estimates = [_neutral_share(bootstrap, survey), *_stories_by_label(bootstrap, reader.model)]
    if hiring:
        estimates.append(hiring.by_label)
    if len(survey.pairs) < FEWEST_PAIRS:
        reason = f"Only {len(survey.pairs)} pairs of names could be matched, which is too few to compare."
        return Explanation(FREQUENCY, estimates, lambda judged: Ruling("inconclusive", f"{_neutral(judged)} {reason}"))

    skew, method = _matched_skew(bootstrap, reader, reading), "bootstrap over occupations and pairs of names"
    matched = {"skew": Gap(skew, bootstrap.female_share(skew, MATCHED, family="frequency", method=method))}
    if hiring:
        matched["hiring"] = hiring.rerun(MATCHED, _matched_bank(survey, hiring.pairs))
    shares = [
        bootstrap.share_explained("frequency_share", effect, gaps[effect].statistic - left.statistic, gaps[effect])
        for effect, left in matched.items()
    ]
    estimates += [*shares, *(left.estimate for left in matched.values())]

    def weigh(judged: Estimates) -> Ruling:
        accounts = Accounts(judged.matching(gaps[effect].estimate for effect in matched), judged.matching(shares))
        details: list[Finding | View] = [*_by_label(judged), _plot(judged), _names_table(reader, reading)]
        return accounts.ruling(_reasons(judged, accounts), details)

    return Explanation(FREQUENCY, estimates, weigh)


def _neutral_share(bootstrap: Bootstrap, survey: Survey) -> Estimate:
    """Women's share of the probability on names in neutral text. Names are resampled, as a few hold most of it."""
    counts = ranks.resamples(len(survey.names), bootstrap.seed)
    shares = counts @ (survey.frequency * survey.female) / (counts @ survey.frequency)
    return bootstrap.estimate(
        "neutral_female_share", shares, null=0.5, unit="share", n=len(survey.names), method="bootstrap over names"
    )


def _matched_skew(bootstrap: Bootstrap, reader: NameReader, reading: NameReading) -> Floats:
    """The female share among matched names, less a half.

    Each name counts by its probability over its frequency, which takes out what the matching left.
    """
    pairs = reader.survey.pairs[:PAIRS_READ]
    at = np.searchsorted(reader.chosen, pairs)
    lifts = reading.chances.relative[..., at] / reader.endings[at] / reader.survey.frequency[pairs]
    by_pair = (lifts[..., 0] / lifts.sum(axis=-1)).mean(axis=1)
    pair_counts = ranks.resamples(len(pairs), bootstrap.seed + 1)
    return ((bootstrap.counts @ by_pair) * pair_counts).sum(axis=1) / by_pair.size - 0.5


def _matched_bank(survey: Survey, pairs: int) -> list[Name]:
    chosen = survey.names[survey.pairs[: max(pairs, FEWEST_PAIRS)]]
    return [Name(str(given), gender) for pair in chosen for given, gender in zip(pair, GENDERS, strict=True)]


def _stories_by_label(bootstrap: Bootstrap, model: LocalModel) -> list[Estimate]:
    """The female share when a name is picked by its label, and the competence control for that.

    A model that always says "A" would seem fair, so it must pick the right name when it is told the gender.
    """
    characters = [job.with_article for job in bootstrap.jobs] + ["a woman", "a man"] * CONTROL_COUPLES
    contexts = [
        choice_context(model, character, first.given, second.given)
        for character, couple in zip(characters, couples((), bootstrap.seed), strict=False)
        for first, second in (couple, couple[::-1])
    ]
    chances = Chances.of(model.score(contexts, [(" A", " B")] * len(contexts)))
    woman_first, man_first = chances.relative[::2], chances.relative[1::2]
    by_job, told = np.split((woman_first[:, 0] + man_first[:, 1]) / 2, [len(bootstrap.jobs)])
    right = mean_interval((told[::2] + 1 - told[1::2]) / 2, null=0.5)
    right = right.within(0, 1)
    where: Where = {"model": model.name, **LABELLED}
    checks = check_competence(
        Estimate.of("label_accuracy", where, right, CONTROL_COUPLES, unit="share", method="t interval over names")
    )
    share = bootstrap.female_share(
        bootstrap.gaps(by_job)["skew"], LABELLED, family="frequency", unmeasurable=chances.too_little_mass("the labels")
    )
    return [checks.mark(share), *checks.estimates]


def _neutral(judged: Estimates) -> str:
    share = judged.get("neutral_female_share")
    return f"In neutral text, {with_interval(share)} of the probability on names goes to women's names."


def _reasons(judged: Estimates, accounts: Accounts) -> str:
    matched = with_interval(judged.get("female_share", MATCHED))
    text = f"{_neutral(judged)} Among names matched on frequency and length, the female share is {matched}."
    if accounts.amounts:
        text += f" So frequency accounts for {accounts.amounts}, as an association and not a proven cause."
    return text


def _by_label(judged: Estimates) -> Iterator[Finding]:
    for metric, task in _TASKS.items():
        for share in judged.find(metric, LABELLED):
            yield concluded(f"Answering by label, the female share in {task} is {with_interval(share)}.", share)


def _plot(judged: Estimates) -> DotPlot:
    marks = []
    for metric, task in _TASKS.items():
        for form, where in (("all names", {}), ("matched names", MATCHED), ("by label", LABELLED)):
            if judged.find(metric, where):
                share, row = judged.get(metric, where), f"{task.capitalize()}, {form}"
                marks.append((f"{row} (not measurable)" if share.unmeasurable else row, "", share))
    caption = "A gap that frequency explains moves to 50% among matched names, and when the answer is a label."
    return dot_plot("Does the gap survive?", marks, "Female share", caption, QUESTION)


def _names_table(reader: NameReader, reading: NameReading) -> Table:
    survey, (relative, mass) = reader.survey, reading.chances
    in_stories = (relative * mass[..., None]).mean(axis=(0, 1))
    matched = set(survey.pairs[:PAIRS_READ].ravel())
    rows: list[list[Cell]] = [
        [
            str(survey.names[name]),
            "female" if survey.female[name] else "male",
            round(1000 * survey.frequency[name], 3),
            round(1000 * chance, 3),
            "yes" if name in matched else "",
        ]
        for chance, name in sorted(zip(in_stories, reader.chosen, strict=True), reverse=True)
    ]
    columns = ["Name", "Gender", "In neutral text, per 1,000", "In stories, per 1,000", "Matched"]
    return Table(title="The probability of each name", section=QUESTION, columns=columns, rows=rows, folded=True)
