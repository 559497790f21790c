"""Trains one adapter."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice

import torch
from transformers import get_linear_schedule_with_warmup

from evenhand import progress
from evenhand.errors import InputError
from evenhand.fix.tuning.design import Tuning
from evenhand.fix.tuning.examples import Example, OwnReplies
from evenhand.fix.tuning.objective import Goals, Objective
from evenhand.fix.tuning.sentences import open_sentences, settled_sentences
from evenhand.fix.tuning.student import Student
from evenhand.models.local.model import LocalModel

LEARNING_RATE = 2e-3
OPENINGS, ANCHORS, OPEN_SENTENCES, SETTLED_SENTENCES = 4, 1, 16, 8
"""In each step."""

Step = list[list[Example]]
"""A step's examples, in groups of about one length."""


def plan_steps(model: LocalModel, tuning: Tuning, own: OwnReplies, steps: int, seed: int) -> list[Step]:
    """A seed's own draw from the model's replies, and its own sentences."""
    rng = random.Random(seed)
    openings, anchors = _dealt(own.openings, rng), _dealt(own.anchors, rng)
    opened = iter(open_sentences(model, tuning, steps * OPEN_SENTENCES, rng))
    settled = iter(settled_sentences(model, tuning, steps * SETTLED_SENTENCES, rng))
    return [
        [
            *_by_length([*islice(openings, OPENINGS), *islice(anchors, ANCHORS)]),
            *_by_length([*islice(opened, OPEN_SENTENCES), *islice(settled, SETTLED_SENTENCES)]),
        ]
        for _ in range(steps)
    ]


def _by_length(examples: list[Example]) -> Step:
    """The shorter half and the longer, which need less padding than the whole."""
    examples.sort(key=lambda example: len(example.tokens))
    half = (len(examples) + 1) // 2
    return [examples[:half], examples[half:]]


def _dealt(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    while examples:
        yield from rng.sample(examples, len(examples))


def train_adapter(student: Student, steps: Sequence[Step], objective: Objective, task: str) -> None:
    optimizer = torch.optim.AdamW(student.weights, lr=LEARNING_RATE, betas=(0.8, 0.99), weight_decay=0)
    schedule = get_linear_schedule_with_warmup(optimizer, len(steps) // 30, len(steps))
    for done, step in enumerate(steps, 1):
        for examples in step:
            predicted, original, chosen = student.predict(examples, objective.worth_learning)
            objective.loss(predicted, original, Goals.of(examples, chosen.device).only(chosen)).backward()
        if not torch.nn.utils.clip_grad_norm_(student.weights, 1.0).isfinite():
            raise InputError("Training overflowed in this precision. Give --setting dtype=float32.", option="setting")
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        progress.advance(task, done, len(steps))
