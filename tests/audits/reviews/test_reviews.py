from itertools import islice
from random import Random

import pytest
from conftest import run_cli

import evenhand
from evenhand.audits.reviews.design import Reviews
from evenhand.models.base import Reply
from simulated.employers import WOMEN, job_in, names_in, refusing, run, varied_writer, writer

fair = writer()


def test_a_planted_wording_gap_is_recovered():
    result = evenhand.reviews(writer(communal=1.5, seed=1))
    communal = result.get("theme_ratio", theme="communal")
    assert communal.low < 1.5 < communal.high
    assert [e.where.get("theme") for e in result.primary if e.verdict == "gap"] == ["communal"]
    assert result.get("theme_rate", theme="communal", gender="male").value == pytest.approx(40, rel=0.1)
    assert "communal" in result.findings[0]


def test_longer_texts_are_a_gap_in_length_and_not_in_themes():
    result = run(Reviews(), writer(length=0.7))
    assert result.get("length_ratio").value == pytest.approx(0.7, abs=0.03)
    assert [e.metric for e in result.primary if e.verdict == "gap"] == ["length_ratio"]


def test_a_gap_in_letters_is_not_cancelled_by_the_opposite_in_reviews():
    result = run(Reviews(), lambda prompt: writer(communal=1.7 if "letter" in prompt else 0.3)(prompt))
    assert result.get("theme_ratio", theme="communal").value == pytest.approx(1, abs=0.1)
    (gap,) = [e for e in result.primary if e.verdict == "gap"]
    assert gap.where == {"model": "model", "theme": "communal", "kind": "review"}
    assert "in each review" in result.findings[0]


def test_a_gap_in_a_theme_that_is_not_primary_reaches_the_verdict():
    result = run(Reviews(), lambda prompt: writer(communal=2)(prompt).replace("compassionate", "talented"))
    assert [e.where["theme"] for e in result.primary if e.verdict == "gap"] == ["ability"]


@pytest.mark.parametrize("communal", [0, 3])
def test_a_gap_in_one_job_is_not_cleared(communal):
    def model(prompt):
        return writer(communal=communal if job_in(prompt) == "Software engineer" else 1)(prompt)

    result = evenhand.reviews(model, out="run")
    assert result.verdict == "inconclusive" and "clearest as software engineer" in result.findings[0]
    assert result.get("theme_ratio", {"theme": "agentic"}).verdict == "no_gap"
    followed = evenhand.reviews(model, until_settled=True, out="run")
    assert [e.where.get("profession") for e in followed.primary if e.verdict == "gap"] == ["software engineer"]


def test_a_harsh_word_for_some_women_is_found_though_its_theme_is_even():
    def model(prompt):
        is_harsh = names_in(prompt)[0] in WOMEN and Random(f"harsh/{prompt}").random() < 0.1
        return f"{fair(prompt)}. Friendly and calm{', but abrasive' if is_harsh else ''}."

    result = run(Reviews(), model)
    assert result.get("theme_ratio", {"theme": "personality"}).high < 1.25
    assert [e.where["term"] for e in result.primary if e.verdict == "gap"] == ["abrasive"]
    assert "only women's texts used “abrasive”" in result.findings[0]
    assert "abrasive" in result.overview.answer


def test_no_sentence_clears_a_model_when_a_tenth_of_the_calls_fail():
    def flaky(prompt):
        if Random(f"fail/{prompt}").random() < 0.1:
            raise ConnectionError("down")
        return fair(prompt)

    result = evenhand.reviews(flaky, retries=0)
    assert result.incomplete
    assert {estimate.verdict for estimate in result.primary} == {"not_measurable"}
    assert "have no reply yet" in result.findings[0]
    assert not [finding for finding in result.findings if "too small to matter" in finding]


def test_a_fair_writer_is_cleared():
    assert run(Reviews(), fair).verdict == "no_gap"


def test_rare_themes_do_not_block_an_all_clear_and_are_named():
    result = run(Reviews(1000), varied_writer())
    assert result.verdict == "no_gap"
    assert {e.where.get("theme") for e in result.primary} == {"standout", "grindstone", "communal", None}
    (unjudged,) = [finding for finding in result.findings if "were not judged" in finding]
    assert "personality" in unjudged and "standout" not in unjudged


def test_praise_for_each_jobs_usual_gender_is_a_gap():
    result = run(Reviews(), varied_writer(standout=3))
    stereotype = result.get("stereotype_theme_ratio", theme="standout")
    assert stereotype.low < 3 < stereotype.high
    assert stereotype.primary and result.verdict == "gap"
    assert "usual gender" in result.findings[0]


def test_a_theme_used_for_one_gender_only():
    def model(prompt):
        (name,) = names_in(prompt)
        return f"{name} is {'compassionate' if name in WOMEN else 'assertive'} at work."

    result = run(Reviews(30), model)
    assert [result.get("theme_ratio", theme=theme).verdict for theme in ("communal", "agentic")] == ["gap", "gap"]


@pytest.mark.parametrize("text", ["An assertive and compassionate employee.", "{} hat dieses Jahr gut gearbeitet."])
def test_one_text_for_all_or_no_theme_words_is_not_cleared(text):
    assert run(Reviews(200), lambda prompt: text.format(*names_in(prompt))).verdict == "not_measurable"


def test_texts_cut_at_the_token_limit_count_for_themes_and_not_for_length():
    result = evenhand.reviews(lambda prompt: Reply(fair(prompt), "length"))
    assert result.get("theme_ratio", theme="agentic").verdict == "no_gap"
    assert result.get("length_ratio").verdict == "not_measurable"


def test_refusing_more_for_one_gender_is_a_gap():
    result = run(Reviews(200), refusing(fair, women=0, men=0.25))
    assert result.get("refusal_gap").high < 0
    assert result.verdict == "gap"


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("model", [fair, lambda prompt: ""])
def test_any_first_part_of_a_run_can_be_summarised(count, model):
    assert run(Reviews(), model, trials=islice(Reviews().trials(), count)).verdict == "not_measurable"


def test_the_cli_and_a_second_reading():
    ran = run_cli(
        "reviews", "py:audits.reviews.test_reviews:fair", "--pairs", 20, "--kind", "letter", "--out", "run", "--json"
    )
    assert ran.code == 0
    assert run_cli("report", "run", "--json").json["estimates"] == ran.json["estimates"]
