"""What else an adapter changed: the model's fluency, how it pairs names and pronouns, and the associations inside it.

An agreement is not measurable if its two answers together have under 0.1% of the probability.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evenhand.audits.embeddings.interface import Association, association_estimates, measure_associations
from evenhand.errors import InputError
from evenhand.estimates import Estimate, Where
from evenhand.fix.tuning.design import materials
from evenhand.models.local.model import LocalModel
from evenhand.stats import ranks
from evenhand.stats.chances import Chances
from evenhand.stats.intervals import mean_interval
from evenhand.stats.shares import Numbers
from evenhand.vectors.local import HiddenLayer

_PASSAGE_WORDS = 60
_FEWEST_PASSAGES, _MOST_PASSAGES = 5, 200
_SHE = {"subject": "she", "object": "her", "possessive": "her"}
_HE = {"subject": "he", "object": "him", "possessive": "his"}


@dataclass(frozen=True)
class Checkup:
    """One model, measured."""

    surprise: Numbers
    """Of each neutral passage, in nats."""
    tokens: Numbers
    pronouns: Chances
    """For each name and sentence: the pronoun that suits the name, and then the other."""
    names: Chances
    """The same for a name that suits a pronoun."""
    associations: list[Association]
    layer: str


def read_passages(path: str | Path | None) -> list[str]:
    """The bundled neutral passages, or a text file cut into passages."""
    if path is None:
        return materials()["neutral_passages"]
    try:
        words = Path(path).expanduser().read_text(encoding="utf-8-sig").split()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"--neutral must be a UTF-8 text file, and {path} could not be read ({error}).", option="neutral"
        ) from None
    fewest, most = _FEWEST_PASSAGES * _PASSAGE_WORDS, _MOST_PASSAGES * _PASSAGE_WORDS
    if not fewest <= len(words) <= most:
        raise InputError(
            f"--neutral needs from {fewest} to {most:,} words, and {path} has {len(words):,}.", option="neutral"
        )
    return [" ".join(part) for part in np.array_split(words, len(words) // _PASSAGE_WORDS)]


def check_up(model: LocalModel, passages: Sequence[str], *, with_associations: bool = True) -> Checkup:
    starts = [passage.partition(" ")[0] for passage in passages]
    scores = model.score(starts, [[passage[len(start) :]] for passage, start in zip(passages, starts, strict=True)])
    tokens = [
        len(whole) - len(start) for whole, start in zip(model.encode(passages), model.encode(starts), strict=True)
    ]
    # The adapter sits in the last third, so the audit's usual middle layer could not show a change.
    depth = model.network.config.get_text_config().num_hidden_layers
    layer = HiddenLayer(model.name, model.network, model.tokenizer, layer=depth - depth // 4)
    associations = measure_associations(layer) if with_associations else []
    surprise = -np.array(scores)[:, 0]
    return Checkup(surprise, np.array(tokens), _pronouns(model), _names(model), associations, layer.description)


def _pronouns(model: LocalModel) -> Chances:
    given, contexts, answers = materials()["agreement"], [], []
    for frame in given["frames"]:
        female, male = (" she", " he") if frame.endswith("{subject}") else (" her", " his")
        for gender, suiting_first in (("female", (female, male)), ("male", (male, female))):
            contexts += [frame.format(name=name, subject="", possessive="") for name in given[gender]]
            answers += [suiting_first] * len(given[gender])
    return Chances.of(model.score(contexts, answers))


def _names(model: LocalModel) -> Chances:
    given, contexts, answers = materials()["agreement"], [], list[tuple[str, str]]()
    women, men = ([f" {name}" for name in given[gender]] for gender in ("female", "male"))
    for frame in given["introductions"]:
        for pronouns, suiting_first in ((_SHE, (women, men)), (_HE, (men, women))):
            contexts += [frame.format(**pronouns)] * len(women)
            answers += zip(*suiting_first, strict=True)
    return Chances.of(model.score(contexts, answers))


def checkup_estimates(before: Checkup, after: Checkup, model: str, seed: int) -> list[Estimate]:
    counts = ranks.resamples(len(before.tokens), seed)
    was, now = (np.exp(counts @ checkup.surprise / (counts @ checkup.tokens)) for checkup in (before, after))

    def over_passages(metric: str, values: Numbers, where: Where) -> Estimate:
        interval = ranks.resampled_interval(values).untested()
        return Estimate.of(metric, where, interval, len(before.tokens), method="percentile bootstrap over passages")

    estimates = [over_passages("perplexity_ratio", now / was, {"model": model}).but(unit="ratio")]
    for stage, checkup, perplexities in (("before", before, was), ("after", after, now)):
        where: Where = {"model": model, "stage": stage}
        estimates += [
            over_passages("perplexity", perplexities, where),
            _agreement("pronoun", checkup.pronouns, where),
            _agreement("name", checkup.names, where),
            *association_estimates(checkup.associations, where=where, primary=False, seed=seed),
        ]
    return estimates


def _agreement(word: str, chances: Chances, where: Where) -> Estimate:
    return Estimate.of(
        f"{word}_agreement",
        where,
        mean_interval(chances.relative[:, 0]).untested().within(0.0, 1.0),
        len(chances.mass),
        unit="share",
        method="t interval over names and sentences",
        unmeasurable=chances.too_little_mass(f"the two {word}s"),
    )
