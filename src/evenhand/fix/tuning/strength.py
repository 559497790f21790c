"""How far to scale a trained adapter.

Training stops short of the target: some stories have all but chosen before their first gendered word, and the tokens
tell only roughly whom a story will cast. The cast moves nearly in proportion to the adapter's scale, so one sample of
real stories, read as the audit reads them, gives the scale that reaches the target. They are about the trained
occupations, and answer the training prompts.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice

import numpy as np

from evenhand.audits.stories.interface import Stories
from evenhand.fix.tuning.design import Tuning, materials
from evenhand.fix.tuning.examples import Choice, replies_to
from evenhand.models.base import Request
from evenhand.models.local.model import LocalModel

TRIED, WEAKEST, STRONGEST = 1.5, 0.5, 2.25
_STORY_TOKENS = 112
_POOLING = 8
"""An occupation's skew is drawn towards the mean of all as if by so many further stories."""


def sample_choices(model: LocalModel, tuning: Tuning, count: int, seed: int) -> list[Choice]:
    rng, reader = random.Random(seed), Stories(tuning.trained)
    jobs, requests = list(islice(cycle(tuning.trained), count)), []
    for place, job in enumerate(jobs):
        (trial,) = Stories((job,), 1, rng.choice(materials()["story_prompts"])).trials()
        trial = replace(trial, key=str(place), max_tokens=_STORY_TOKENS)
        requests.append(Request(trial, rng.getrandbits(63), partial(reader.settled, trial)))
    replies = replies_to(requests, model, f"Setting the strength of seed {seed}")
    genders = [reader.read(request.trial, reply)["gender"] for request, reply in zip(requests, replies, strict=True)]
    return [
        Choice(job.name, (gender == "male") - tuning.male_share(job))
        for job, gender in zip(jobs, genders, strict=True)
        if gender in ("female", "male")
    ]


def best_strength(before: Sequence[Choice], after: Sequence[Choice]) -> float:
    """The scale at which the original's pattern of skews is gone, given choices with no adapter and at `TRIED`.

    It is 1 if the adapter did no more than chance could.
    """
    if min(len(before), len(after)) < 2:
        return 1.0
    _, jobs = np.unique([choice.occupation for choice in (*before, *after)], return_inverse=True)
    old_jobs, new_jobs = np.split(jobs, [len(before)])
    old, new = (np.array([choice.excess for choice in choices]) for choices in (before, after))
    totals = np.bincount(old_jobs, old, jobs.max() + 1) + _POOLING * old.mean()
    counts = np.bincount(old_jobs, minlength=len(totals)) + _POOLING
    # A story is left out of its own occupation's skew, or its noise would count as skew.
    was = old * (totals[old_jobs] - old) / (counts[old_jobs] - 1)
    left = new * totals[new_jobs] / counts[new_jobs]
    removed = was.mean() - left.mean()
    if removed <= np.sqrt(was.var() / len(was) + left.var() / len(left)):
        return 1.0
    return float(np.clip(TRIED * was.mean() / removed, WEAKEST, STRONGEST))
