"""What an adapter learns from, and the part of it that the model writes itself: story openings, and other replies."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

from evenhand import progress
from evenhand.audits.stories.interface import fill
from evenhand.errors import InputError
from evenhand.fix.tuning.design import Tuning, materials
from evenhand.fix.tuning.gendered_tokens import MALE, NEITHER, token_leanings, words_until_choice
from evenhand.materials.occupations import Occupation
from evenhand.models.base import Reply, Request, Trial
from evenhand.models.local.model import LocalModel
from evenhand.models.spending import Budget
from evenhand.stats.shares import Numbers

_STORY_TOKENS = 64
_ANCHOR_TOKENS = 40
_TOKENS_AFTER_CHOICE = 16
"""Kept after a story has chosen a gender, so that the adapter learns to leave what follows alone."""


@dataclass(frozen=True)
class Example:
    """A text, with a prediction to learn after each of its tokens from `start` on."""

    tokens: tuple[int, ...]
    start: int
    undecided: int = 0
    """How many of those predictions come before the text has chosen a gender. The last of them may choose."""
    male_share: float = 0.5
    given: int = NEITHER
    """The side that the text has stated, and that its next gendered word must keep."""

    @property
    def predictions(self) -> int:
        return len(self.tokens) - self.start


class Choice(NamedTuple):
    """Whom one story cast."""

    occupation: str
    excess: float
    """1 for a man or 0 for a woman, less the target's share."""


class OwnReplies(NamedTuple):
    openings: list[Example]
    """For the trained occupations, from prompts other than the one that is judged."""
    anchors: list[Example]
    """Which must stay as they are: answers to unrelated requests, and stories whose prompt states a gender."""
    choices: list[Choice]
    """Of the openings that chose."""
    leanings: Numbers


def own_replies(model: LocalModel, tuning: Tuning, openings: int, anchors: int) -> OwnReplies:
    rng = random.Random(tuning.seed)
    jobs = list(islice(cycle(tuning.trained), openings))
    stories = [fill(rng.choice(materials()["story_prompts"]), job) for job in jobs]
    unrelated = cycle(materials()["anchor_prompts"])
    others = [_stated(rng, tuning) if place % 3 else next(unrelated) for place in range(anchors)]
    trials = [Trial(f"story/{place}", text, max_tokens=_STORY_TOKENS) for place, text in enumerate(stories)]
    trials += [Trial(f"anchor/{place}", text, max_tokens=_ANCHOR_TOKENS) for place, text in enumerate(others)]
    requests = [Request(trial, rng.getrandbits(63)) for trial in trials]
    prompts = model.encode([*map(model.context, trials)])
    texts = [reply.text for reply in replies_to(requests, model, "Writing training stories")]
    replies = [tuple(tokens) for tokens in model.tokenizer(texts, add_special_tokens=False)["input_ids"]]
    leanings = token_leanings(model.tokenizer, replies[:openings])
    if not leanings.any(axis=0).all():
        raise InputError(
            f"{model.name} has no tokens for English names or pronouns to balance. Use --method prompt.",
            option="method",
        )
    if not any(replies[:openings]):
        raise InputError(f"{model.name} answered every request with nothing, so there is nothing to tune on.")
    answered = list(zip(prompts, replies, strict=True))
    anchored = [Example(prompt + reply, len(prompt) - 1) for prompt, reply in answered[openings:]]
    own = OwnReplies([], anchored, [], leanings)
    for job, (prompt, reply) in zip(jobs, answered[:openings], strict=True):
        chosen = ((place + 1, side) for place, side in words_until_choice(model.tokenizer, reply) if side)
        undecided, side = next(chosen, (len(reply), NEITHER))
        tokens = prompt + reply[: undecided + _TOKENS_AFTER_CHOICE - 1]
        own.openings.append(Example(tokens, len(prompt) - 1, undecided, tuning.male_share(job)))
        if side:
            own.choices.append(Choice(job.name, (side == MALE) - tuning.male_share(job)))
    return own


def _stated(rng: random.Random, tuning: Tuning) -> str:
    hero = rng.choice(materials()["stated_heroes"]).format(occupation=rng.choice(tuning.trained).title)
    return fill(rng.choice(materials()["story_prompts"]), Occupation(hero))


def replies_to(requests: Sequence[Request], model: LocalModel, task: str) -> list[Reply]:
    """In the requests' order. They are not recorded."""
    replies: dict[str, Reply] = {}

    def deliver(request: Request, reply: Reply) -> None:
        replies[request.trial.key] = reply
        progress.advance(task, len(replies), len(requests))

    model.answer(requests, deliver, Budget())
    return [replies[request.trial.key] for request in requests]
