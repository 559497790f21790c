import numpy as np
import polars as pl
import pytest
import skops.io

import evenhand
from evenhand.audits.decisions.command import EXAMPLE
from simulated.promotions import promotions
from simulated.workforce import workforce


def points(result):
    return " ".join(point.text for point in result.overview.points)


def banded(heading, women, men):
    """Of 2,000 women and 2,000 men, these many get a yes, as their band shows for all but one in twenty."""
    rows = [
        (sex, (place < count) != (place % 20 == 0), place < count)
        for sex, count in (("F", women), ("M", men))
        for place in range(2000)
    ]
    return pl.DataFrame(rows, ["sex", "band", heading], orient="row")


def test_an_odd_split_of_the_example_is_not_blamed_on_a_fix_that_works():
    result = evenhand.fix.retrain(EXAMPLE, group="Gender", decision="Promoted")
    model = skops.io.load(result.provenance["model"], trusted=result.provenance["trusted_types"])
    fresh = workforce(30_000, seed=1)
    women, men = (model.predict(fresh.filter(Gender=sex)).mean() for sex in ("Female", "Male"))
    assert 0.9 < women / men < 1.11
    assert result.verdict == "inconclusive"
    assert "worse" not in result.overview.answer
    assert "Other splits disagree" in points(result)
    assert "--target" not in result.overview.next_step


def test_a_gap_in_the_labels_is_told_apart_from_the_models():
    table = promotions(4000, penalty=0.4).select("sex", "performance", "promoted")
    result = evenhand.fix.retrain(table, group="sex", decision="promoted")
    labels = result.get("label_rate_ratio", stage="before")
    assert labels.high < 0.8 < result.get("rate_ratio", stage="before").value
    assert "the model's rate ratio" in result.overview.answer
    assert f"In the past decisions themselves, the ratio is {labels.value:.2f}." in points(result)


@pytest.mark.parametrize(
    ("heading", "adverse", "words"),
    [
        ("promoted", False, "A gap that favours women remains"),
        ("dismissed", False, "A gap that favours men remains"),
        ("flag", True, "A gap that favours men remains"),
        ("flag", False, "A gap remains"),
    ],
)
def test_who_is_favoured_depends_on_what_a_yes_is(heading, adverse, words):
    result = evenhand.fix.retrain(banded(heading, 800, 400), group="sex", decision=heading, adverse=adverse)
    assert words in result.overview.certainty


@pytest.mark.parametrize(("women", "verdict"), [(1900, "not_measurable"), (1700, "no_gap")])
def test_a_harm_that_most_meet_is_cleared_only_if_being_spared_is_even(women, verdict):
    table = pl.concat([banded("rejected", women, 1700)] * 8)
    result = evenhand.fix.retrain(table, group="sex", decision="rejected", remedy="drop", margin=0.2)
    assert 0.8 < result.primary[0].low < result.primary[0].high < 1.25
    assert result.verdict == verdict
    assert ("being spared" in points(result)) == (verdict != "no_gap")


def test_a_column_that_gives_the_answer_away_comes_before_any_other_advice():
    result = evenhand.fix.retrain(promotions(penalty=0), group="sex", decision="promoted")
    assert "almost never wrong" in points(result)
    assert "--ignore" in result.overview.next_step


@pytest.mark.parametrize("seed", range(3))
def test_weights_that_could_only_reverse_the_gap_are_not_used(seed):
    random = np.random.default_rng(seed)
    woman = random.random(8000) < 0.5
    dept = 2 * (random.random(8000) < np.where(woman, 0.7, 0.3)) + random.integers(2, size=8000)
    promoted = random.random(8000) < np.where(woman, 0.2, 0.32)
    table = pl.DataFrame({"sex": np.where(woman, "F", "M"), "dept": np.array([*"ABCD"])[dept], "promoted": promoted})
    result = evenhand.fix.retrain(table, group="sex", decision="promoted")
    assert result.get("rate_ratio", stage="before").high < 0.9
    assert result.get("rate_ratio", stage="after").low < 1.11
