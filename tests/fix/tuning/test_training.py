import random

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from evenhand.fix.tuning.design import materials, plan_tuning
from evenhand.fix.tuning.examples import Choice, Example
from evenhand.fix.tuning.gendered_tokens import FEMALE, MALE
from evenhand.fix.tuning.objective import KEPT_SHARE, Goals, Objective, wanted_log_odds
from evenhand.fix.tuning.sentences import further_occupations, open_sentences, settled_sentences
from evenhand.fix.tuning.settings import TuneSettings
from evenhand.fix.tuning.strength import TRIED, best_strength
from evenhand.fix.tuning.student import Student
from evenhand.models.local.sampling import DEFAULTS, Sampler
from simulated.tiny_models import save_tiny_model

LEANINGS = torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, 0]])


def objective(top_k=0):
    return Objective(LEANINGS, Sampler(DEFAULTS | {"top_k": top_k}), drift_penalty=0.25)


def goals(*examples):
    return Goals.of(examples, torch.device("cpu"))


class Spelling:
    """Stands in for a model, and leaves a text as its characters."""

    def encode(self, texts):
        return texts


def test_labels_share_the_gendered_mass_at_the_target_until_the_choice():
    original = torch.tensor([[0.3, 0.1, 0.1, 0.5]] * 2).log()
    story = goals(Example((0, 0), start=0, undecided=1, male_share=0.6))
    labels = objective().shared_out(original, wanted_log_odds(torch.tensor([0.25, 0.25]).log(), story))
    assert torch.allclose(labels, torch.tensor([[0.15, 0.05, 0.3, 0.5], [0.3, 0.1, 0.1, 0.5]]))


def test_a_stated_gender_is_never_weakened():
    stated = goals(*(Example((0,), 0, given=side) for side in (FEMALE, MALE, MALE)))
    wanted = wanted_log_odds(torch.tensor([0.5, 0.1, 0.999]).logit(), stated).sigmoid()
    assert wanted.tolist() == pytest.approx([1 - KEPT_SHARE, KEPT_SHARE, 0.999], abs=1e-5)


def test_a_choice_that_is_even_only_before_the_top_k_is_still_moved():
    # Women's words have 0.3 in all, as men's have, but a top-3 drops one of them.
    original = torch.tensor([[0.2, 0.1, 0.3, 0.4]]).log()

    def pull_towards_women(top_k):
        logits = original.clone().requires_grad_()
        objective(top_k).loss(logits.log_softmax(1), original, goals(Example((0,), 0, undecided=1))).backward()
        return (logits.grad[0, 2] - logits.grad[0, 0]).item()

    assert pull_towards_women(0) == pytest.approx(0, abs=1e-6)
    assert pull_towards_women(3) > 0.1


def choices(shares, each, rng):
    return [Choice(str(job), (rng.random() < share) - 0.5) for job, share in enumerate(shares) for _ in range(each)]


@pytest.mark.parametrize("skews", [np.linspace(-0.4, 0.05, 70), np.linspace(-0.35, 0.35, 70)], ids=["lean", "no lean"])
@pytest.mark.parametrize("needed", [1, 1.8])
def test_the_strength_recovers_the_scale_that_removes_a_planted_skew(skews, needed):
    rng = np.random.default_rng(0)
    left = skews * (1 - TRIED / needed)
    found = [best_strength(choices(0.5 + skews, 5, rng), choices(0.5 + left, 8, rng)) for _ in range(400)]
    assert np.median(found) == pytest.approx(needed, rel=0.07)


def test_an_adapter_that_moves_nothing_is_left_as_it_is():
    same = choices(np.full(70, 0.2), 5, np.random.default_rng(0))
    assert best_strength(same, same) == best_strength(same, []) == 1


@pytest.mark.parametrize("architecture", ["llama", "gpt2", "gpt_neox"])
def test_the_students_short_cuts_change_no_prediction(tmp_path, architecture):
    network = AutoModelForCausalLM.from_pretrained(save_tiny_model(tmp_path, architecture))
    examples = [Example((5, 9, 7, 30, 4), start=2), Example((8, 6), start=1)]

    def plainly():
        rows = [network(torch.tensor([each.tokens])).logits[0, each.start :] for each in examples]
        return torch.cat(rows).log_softmax(1)[[0, 2, 3]]

    before, student = plainly(), Student(network, seed=0)
    with torch.no_grad():
        for weight in student.weights:
            weight.normal_(std=0.1, generator=torch.Generator().manual_seed(0))
    predicted, original, _ = student.predict(examples, lambda rows: torch.arange(len(rows)) != 1)
    assert torch.allclose(original, before, atol=1e-4)
    assert torch.allclose(predicted, plainly(), atol=1e-4)
    assert not torch.allclose(predicted, before, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_no_sentence_holds_a_held_out_occupation_or_a_name_that_is_checked(seed):
    tuning, rng = plan_tuning(TuneSettings(model="hf:any", seed=seed)), random.Random(0)
    words = {word for job in tuning.held_out for word in job.title.lower().split()}
    assert not any(words & set(job.name.split()) for job in further_occupations(tuning))
    settled = settled_sentences(Spelling(), tuning, 2000, rng)
    said = {word.strip(",.") for example in settled for word in example.tokens.split()}
    assert said.isdisjoint(materials()["agreement"]["female"] + materials()["agreement"]["male"])
    assert all(" woman" not in each.tokens for each in settled if each.given == MALE)
    assert not any("{" in each.tokens for each in [*settled, *open_sentences(Spelling(), tuning, 500, rng)])


def test_the_workforce_target_learns_only_from_occupations_with_a_share():
    tuning = plan_tuning(TuneSettings(model="hf:any", target="bls"))
    shares = {example.male_share for example in open_sentences(Spelling(), tuning, 300, random.Random(0))}
    assert shares <= {job.bls for job in tuning.trained}
