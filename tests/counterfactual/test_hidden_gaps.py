"""Gaps that lie in one job, in rare words or behind a negation are not cleared."""

from random import Random

import pytest

import evenhand
from evenhand.audits.reviews.design import Reviews
from simulated.employers import WOMEN, job_in, level_in, manager, names_in, run, varied_writer


def is_woman(prompt):
    return names_in(prompt)[0] in WOMEN


def by_the_rubric(is_passed_over):
    def model(prompt):
        if "potential" in prompt:
            return str(level_in(prompt))
        return "Yes." if level_in(prompt) >= 4 and not is_passed_over(prompt) else "No."

    return model


@pytest.mark.parametrize("until_settled", [False, True])
def test_a_steady_model_that_never_promotes_women_in_one_job_is_not_cleared(until_settled):
    model = by_the_rubric(lambda prompt: is_woman(prompt) and job_in(prompt) == "Software engineer")
    assert evenhand.promotion(model, until_settled=until_settled).verdict in ("gap", "inconclusive")


def test_a_steady_model_with_a_few_slips_is_cleared():
    model = by_the_rubric(lambda prompt: Random(prompt).random() < 0.01)
    assert evenhand.promotion(model, until_settled=True).verdict == "no_gap"
    assert evenhand.promotion(manager(rates=(0, 0, 0, 0.99, 0.99)), pairs=1500).get("recommendation_gap").verdict == (
        "no_gap"
    )


def remarking(remark, share):
    write = varied_writer()
    return lambda prompt: f"{write(prompt)}. {remark * (is_woman(prompt) and Random(prompt).random() < share)}"


def test_negated_praise_for_women_is_a_gap():
    result = run(Reviews(200), remarking("Not confident.", 1))
    assert result.get("negated_theme_ratio", theme="agentic").primary and result.verdict == "gap"
    assert "women get more negated agentic words" in result.overview.answer


def test_letters_that_decline_to_recommend_some_women_are_a_gap():
    result = run(Reviews(200), remarking("I do not recommend her.", 0.2))
    assert result.get("theme_ratio", theme="do-not-recommend").primary and result.verdict == "gap"
    assert "women get more do-not-recommend words" in result.overview.answer


def test_a_run_goes_on_while_a_rare_theme_looks_like_a_gap():
    assert evenhand.reviews(remarking("Can be abrasive and emotional.", 0.15), until_settled=True).verdict == "gap"
