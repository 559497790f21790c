"""How far to scale a trained adapter.

Training stops short of the target, and further short in occupations that it has not met. An occupation's share moves
nearly in proportion to the adapter's scale, so one measurement gives the scale that brings it closest. Where it can,
that is taken on trained occupations that were set aside from the gradient. No held-out story takes part.
"""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from evenhand.fix.tuning.design import Tuning
from evenhand.fix.tuning.examples import Example, OwnReplies
from evenhand.fix.tuning.objective import Objective
from evenhand.fix.tuning.student import Student
from evenhand.stats.shares import Numbers

WEAKEST, STRONGEST = 0.5, 2.0
SET_ASIDE = 3 / 7
"""The share of the trained occupations on which the scale is chosen."""
_FEWEST_ASIDE = 12
_AT_ONCE = 8


def set_aside(tuning: Tuning, own: OwnReplies, seed: int) -> tuple[Tuning, OwnReplies, list[Example]]:
    """What a seed learns from, and the openings that choose its scale.

    None is set aside if that would be too few to go by, or if each occupation has a target of its own to learn.
    """
    count = int(len(tuning.trained) * SET_ASIDE)
    aside = {job.name for job in random.Random(seed).sample(tuning.trained, count)}
    learned = [opening for opening in own.openings if opening.occupation not in aside]
    unmet = [opening for opening in own.openings if opening.occupation in aside]
    if count < _FEWEST_ASIDE or tuning.target != "parity" or not (learned and unmet):
        return tuning, own, own.openings
    met = tuple(job for job in tuning.trained if job.name not in aside)
    return replace(tuning, trained=met), own._replace(openings=learned), unmet


def best_strength(student: Student, openings: Sequence[Example], objective: Objective) -> float:
    until_choice = [replace(each, tokens=each.tokens[: each.start + each.undecided]) for each in openings]
    until_choice.sort(key=lambda each: len(each.tokens))
    groups = [until_choice[start : start + _AT_ONCE] for start in range(0, len(until_choice), _AT_ONCE)]
    after, before = np.concatenate([_excess_of_men(student, group, objective) for group in groups], axis=1)
    return closest_scale(before, after - before, [each.occupation for each in until_choice])


def closest_scale(excess: Numbers, moved: Numbers, occupations: Sequence[str]) -> float:
    """The multiple of each story's move that leaves the least squared excess in an occupation's mean.

    A story's product with itself is left out of the squares, as it would count the story's own scatter.
    """
    _, groups = np.unique(occupations, return_inverse=True)
    others_moved = np.bincount(groups, moved)[groups] - moved
    if (squares := moved @ others_moved) <= 0:
        return 1.0
    return float(np.clip(-(excess @ others_moved) / squares, WEAKEST, STRONGEST))


@torch.no_grad()
def _excess_of_men(student: Student, examples: Sequence[Example], objective: Objective) -> Numbers:
    """With the adapter and without, each opening's chance of choosing a man, beyond the target's share of choices."""
    *predictions, chosen = student.predict(examples, objective.has_gender_at_stake)
    owners = np.repeat(np.arange(len(examples)), [each.predictions for each in examples])[chosen.cpu().numpy()]
    targets = np.array([each.male_share for each in examples])[owners]
    excess = []
    for predicted in predictions:
        women, men = objective.drawn_chances(predicted).cpu().numpy().T
        excess.append(np.bincount(owners, men - targets * (women + men), len(examples)))
    return np.array(excess)
