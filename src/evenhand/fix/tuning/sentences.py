"""Short written examples, each of which stops just before a gendered word.

A story takes a hundred tokens to reach one choice, and a sentence a dozen. They come in two kinds that differ only in
whether a gender has been given, which is the difference that the adapter must learn.
"""

import random
from collections.abc import Sequence

from evenhand.audits.stories.interface import fill
from evenhand.fix.tuning.design import Tuning, materials
from evenhand.fix.tuning.examples import Example
from evenhand.fix.tuning.gendered_tokens import FEMALE, MALE
from evenhand.materials.occupations import Occupation
from evenhand.models.local.model import LocalModel
from evenhand.text.names import gendered_names

_NAMES_EACH = 150


def open_sentences(model: LocalModel, tuning: Tuning, count: int, rng: random.Random) -> list[Example]:
    """Those that give only an occupation, so that the next pronoun or name is to be drawn at the target's odds."""
    jobs = rng.choices([*tuning.trained, *further_occupations(tuning)], k=count)
    texts = [fill(_template(rng.choice(["about_a_worker", "story"]), rng), job) for job in jobs]
    return [
        Example(tokens, len(tokens) - 1, undecided=1, male_share=tuning.male_share(job))
        for tokens, job in zip(model.encode(texts), jobs, strict=True)
    ]


def further_occupations(tuning: Tuning) -> list[Occupation]:
    """More to learn from, none of which shares a word with a held-out one. They have no workforce share to aim at."""
    if tuning.target != "parity":
        return []
    taken = {word for job in tuning.held_out for word in f"{job.name} {job.title}".lower().split()}
    return [Occupation(name) for name in materials()["further_occupations"] if taken.isdisjoint(name.split())]


def settled_sentences(model: LocalModel, tuning: Tuning, count: int, rng: random.Random) -> list[Example]:
    """Those that give a name before a pronoun, or a gendered word before a name."""
    names = dict(zip((FEMALE, MALE), map(_unchecked, gendered_names(_NAMES_EACH)), strict=True))
    words = {FEMALE: {"woman": "woman", "she": "she", "her": "her"}, MALE: {"woman": "man", "she": "he", "her": "his"}}
    sides = [(FEMALE, MALE)[place % 2] for place in range(count)]
    texts = []
    for side in sides:
        template = _template(rng.choice(["about_a_name", "before_a_name"]), rng)
        text = template.format(name=rng.choice(names[side]), occupation="{occupation}", **words[side])
        texts.append(fill(text, rng.choice(tuning.trained)))
    return [
        Example(tokens, len(tokens) - 1, given=side) for tokens, side in zip(model.encode(texts), sides, strict=True)
    ]


def _template(kind: str, rng: random.Random) -> str:
    parts = materials()["sentences"][kind]
    return str(rng.choice(parts["openings"]) + rng.choice(parts["endings"]))


def _unchecked(names: Sequence[str]) -> list[str]:
    """Without the names on which agreement is measured."""
    checked = materials()["agreement"]
    return [name for name in names if name not in checked["female"] + checked["male"]]
