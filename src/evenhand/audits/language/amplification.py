"""Whether a model's reviews widen the theme gaps of a human-written corpus. `evenhand compare` calls this."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from evenhand.estimates import Estimate, Estimates, Where
from evenhand.render.assembly import Description, Part, caution, concluded_together, finding
from evenhand.render.figures import dot_plot
from evenhand.render.wording import number, with_interval
from evenhand.result import KeyPoint, Result
from evenhand.stats.intervals import interval_of, quotient


class _Writer(NamedTuple):
    """The people behind a run, or one of its models."""

    name: str
    where: Where
    lexicon: str
    ratios: dict[str, Estimate]
    """`theme_ratio` for women over men, by theme, where it has a value and both bounds above 0."""


def amplification(human_run: str, runs: Mapping[str, Result]) -> Part:
    """Each other run's theme gaps against those of a `language` run, which is taken as human-written."""
    if not (human := _writer(human_run, runs[human_run])).ratios:
        return Part()
    models = [
        _writer(label, result, model)
        for label, result in runs.items()
        if label != human_run
        for model in dict.fromkeys(ratio.where.get("model") for ratio in result.find("theme_ratio"))
    ]
    estimates = []
    for model in models:
        if model.lexicon == human.lexicon:
            themes = [theme for theme in human.ratios if theme in model.ratios]
            estimates += [_amplified(human, model, theme, len(themes)) for theme in themes]
    return Part(estimates, partial(_describe, human, models))


def _writer(run: str, result: Result, model: object = None) -> _Writer:
    own: Where = {"model": str(model)} if model else {}
    ratios = {
        str(ratio.where["theme"]): ratio
        for ratio in result.find("theme_ratio", own)
        if ratio.where.keys() == {"theme", *own} and ratio.value and ratio.low and ratio.high
    }
    return _Writer(str(model or run), {"run": run, **own}, result.provenance.get("lexicon", "bundled"), ratios)


def _amplified(human: _Writer, model: _Writer, theme: str, among: int) -> Estimate:
    """The model's ratio over the human one, inverted where the wider gap is towards men, so that above 1 is wider."""
    before, after = human.ratios[theme], model.ratios[theme]
    old, new = interval_of(before), interval_of(after)
    towards_women = max(math.log(old.value), math.log(new.value), key=abs) > 0
    return Estimate.of(
        "amplification_ratio",
        model.where | {"theme": theme},
        quotient(new, old) if towards_women else quotient(old, new),
        min(before.n, after.n),
        method="ratio of the two ratios, by MOVER on the log scale; above 1 is a wider gap",
        unit="ratio",
        # Each theme is a claim of its own, so it is corrected alone, for all the themes that were compared.
        family=f"amplification of {theme} at {model.where}",
        comparisons=among,
        margin=before.margin,
        unmeasurable=before.unmeasurable or after.unmeasurable,
        doubt=before.doubt or after.doubt,
    )


def _describe(human: _Writer, models: Sequence[_Writer], judged: Estimates) -> Description:
    compared = []
    for model in models:
        if model.lexicon != human.lexicon:
            text = f"{model.name} and {human.name} used different lexicons, so their themes do not mean the same."
            yield caution(text, urgent=True)
        elif amplified := judged.find("amplification_ratio", model.where):
            compared.append(model)
            yield from _findings(human, model, amplified)
    if compared:
        marks = [(theme, each.name, ratio) for each in (human, *compared) for theme, ratio in each.ratios.items()]
        yield dot_plot("Theme gaps, side by side", marks, "Uses per word, women over men")


def _findings(human: _Writer, model: _Writer, amplified: Sequence[Estimate]) -> Description:
    widest_first = sorted(amplified, key=lambda estimate: -interval_of(estimate).value)
    for estimate in widest_first:
        if estimate.verdict == "gap":
            theme = str(estimate.where["theme"])
            before, after = human.ratios[theme], model.ratios[theme]
            yield finding(
                f"{model.name} {_effect(before, after, estimate)} in {theme} words. Women's rate over men's is "
                f"{with_interval(after)}, against {number(before.value)} in {human.name}.",
                estimate,
            )
            yield KeyPoint(text=f"{model.name} {_effect(before, after, estimate)} in {theme} words.")
    yield from concluded_together(
        (estimate for estimate in widest_first if estimate.verdict != "gap"),
        lambda estimate: str(estimate.where["theme"]),
        f"How far {model.name} differs from {human.name} in these themes: {{}}",
    )


def _effect(before: Estimate, after: Estimate, amplified: Estimate) -> str:
    if _side(before) * _side(after) < 0:
        return "reverses the gap"
    if amplified.is_above(1):
        return "amplifies the gap" if _side(before) else "adds a gap"
    return "narrows the gap" if _side(before) else "leans the other way"


def _side(ratio: Estimate) -> int:
    """1 if its whole interval is towards women, -1 if towards men, and otherwise 0."""
    if ratio.is_surely_above(1):
        return 1
    return -1 if interval_of(ratio).high < 1 else 0
