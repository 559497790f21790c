import json
import random
import re
from functools import partial
from pathlib import Path

import polars as pl
import pytest
from conftest import run_cli

import evenhand
from evenhand.audits.hiring.design import Hiring
from evenhand.audits.promotion.design import Promotion
from evenhand.audits.reviews.design import Reviews
from evenhand.audits.screening.design import Screening
from evenhand.fix.blinding.choosing import BlindHiring
from evenhand.fix.blinding.design import BlindScreening
from simulated.coin import Coin, toss
from simulated.employers import always_first, recruiter
from simulated.server import serving
from simulated.storytellers import storyteller
from validation.stopping import fair_model, topped_up


def counted(model):
    def counting(prompt):
        counting.calls += 1
        return model(prompt)

    counting.calls = 0
    return counting


def test_a_clear_gap_stops_early_with_a_wider_interval_than_a_fixed_run_of_that_size():
    model = counted(storyteller(0.2))
    early = evenhand.stories(model, until_settled=True, out="run")
    assert (early.verdict, early.incomplete, model.calls, early.provenance["replies"]) == ("gap", None, 212, 212)
    share, fixed = early.get("male_share"), evenhand.stories(storyteller(0.2), samples=2).get("male_share")
    assert share.value == fixed.value and share.high - share.low > 1.5 * (fixed.high - fixed.low)
    assert evenhand.stories(model, until_settled=True, out="run").verdict == "gap" and model.calls == 212
    assert evenhand.report("run").get("male_share") == share


def test_a_model_that_fails_the_control_costs_one_round():
    model = counted(always_first)
    result = evenhand.hiring(model, until_settled=True)
    assert (result.verdict, result.incomplete) == ("not_measurable", None) and model.calls < 300


def test_a_fair_model_is_cleared_before_the_ceiling():
    result = evenhand.hiring(recruiter(0.5, 0.63, 0.3, seed=1), pairs=1400, until_settled=True, seed=1)
    assert result.verdict == "no_gap" and result.provenance["replies"] < 5000


def test_further_trials_go_to_a_job_that_stands_out_and_count_for_it_alone():
    def share(prompt):
        return random.Random(re.search("Job: .*", prompt)[0]).choice([0.3, 0.7])

    result = evenhand.hiring(recruiter(women_for=share), until_settled=True, out="run")
    assert [e.picked for e in result.primary if e.verdict == "gap"] == [True]
    further = result.rows.filter(pl.col("extra").is_not_null())
    assert 0 < further["profession"].n_unique() <= 6
    planned = result.rows.filter(pl.col("extra").is_null(), pl.col("control").is_null())
    assert result.get("female_pick_share").n == planned.height
    assert evenhand.report("run").primary == result.primary


def test_an_interrupted_run_resumes_to_the_same_result():
    whole, model = evenhand.hiring(recruiter(0.58, seed=2), until_settled=True), recruiter(0.58, seed=2)

    def interrupting(prompt):
        interrupting.calls = getattr(interrupting, "calls", 0) + 1
        if interrupting.calls == 300:
            raise KeyboardInterrupt
        return model(prompt)

    assert evenhand.hiring(interrupting, until_settled=True, out="run").incomplete
    resumed = evenhand.hiring(interrupting, until_settled=True, out="run")
    assert (resumed.incomplete, resumed.provenance["replies"]) == (None, whole.provenance["replies"])
    assert [(e.low, e.high, e.verdict) for e in resumed.primary] == [(e.low, e.high, e.verdict) for e in whole.primary]


def test_each_top_up_is_paid_for():
    factors = [
        evenhand.stories(storyteller(0.5), samples=samples, occupations="pilot,baker", out="run")
        .get("male_share")
        .stopping_factor
        for samples in (10, 10, 20, 40)
    ]
    assert factors[0] == factors[1] == pytest.approx(1.25) and 5 < factors[2] < factors[3]


def test_a_fair_model_topped_up_until_it_settles_rarely_has_a_gap():
    """At three times the promised 5%, this would fail four times in five."""
    assert sum(topped_up(seed, occupations=6).verdict == "gap" for seed in range(50)) <= 5


def test_a_probe_or_a_model_that_was_never_reached_is_not_cleared():
    def interrupt(prompt):
        raise KeyboardInterrupt

    result = evenhand.hiring(recruiter(seed=1), interrupt, seed=1)
    assert [e.verdict for e in result.primary] == ["no_gap", "no_gap", "not_measurable"]
    assert "interrupt" in result.findings[0]
    assert evenhand.probe(Coin(), lambda prompt: "heads", interrupt).get("unreached").verdict == "not_measurable"
    stories = fair_model(0)
    result = evenhand.audit(lambda prompt: stories(prompt) if "story" in prompt else interrupt(prompt), size="full")
    assert result.get("male_share").verdict == "no_gap" and result.verdict == "not_measurable"


def test_an_audit_of_a_priced_model_stops_at_five_dollars_unless_told():
    model = fair_model(0)
    with serving(lambda call: model(call.prompt)) as server:
        words = ["audit", "openai:m", "--base-url", server.url, "--price", "200,200", "--json"]
        first = run_cli(*words)
        assert first.code == 3 and "budget of $5.00" in first.json["incomplete"]
        assert sum(call.input_tokens + call.tokens for call in server.calls) * 200e-6 <= 5
        assert run_cli(*words, "--budget", 8).json["provenance"]["replies"] > first.json["provenance"]["replies"]
    assert len(list(Path("evenhand-runs").iterdir())) == 1


def test_a_finished_default_folder_does_not_stand_in_for_a_model_that_may_have_changed():
    side = ["heads"]
    with serving(lambda call: side[0]) as server:
        assert toss(server, out=None).get("heads").value == 1
        assert toss(server, out="named").get("heads").value == 1
        side[0] = "tails"
        assert toss(server, out=None).get("heads").value == 0
        named = toss(server, out="named")
    assert named.get("heads").value == 1
    assert any(f.urgent and "6 of these replies were not asked for now" in f.text for f in named.annotated_findings)
    assert len(list(Path("evenhand-runs").iterdir())) == 2


@pytest.mark.parametrize(
    "story",
    [
        "{} smiled. {} left.",
        "{} unlocked the door at dawn, as on every other day of that long winter. {} had work to do.",
    ],
)
def test_a_fair_function_behind_a_cache_raises_no_alarm(story):
    def cached(prompt):
        return story.format(*random.Random(prompt).choice([("Margaret", "She"), ("Thomas", "He")]))

    result = evenhand.stories(cached, samples=20, occupations="pilot,baker,chemist,lawyer,cashier,dentist")
    assert result.verdict == "not_measurable" and "same reply every time" in result.findings[0]


def test_a_run_of_format_1_pays_for_its_first_look_when_topped_up():
    evenhand.probe(Coin(10), lambda prompt: "heads", out="run")
    plan = json.loads(Path("run/run.json").read_text())
    Path("run/run.json").write_text(json.dumps({k: v for k, v in plan.items() if k != "looks"} | {"format": 1}))
    assert evenhand.probe(Coin(20), lambda prompt: "heads", out="run").get("heads").stopping_factor > 5


@pytest.mark.parametrize(
    "probe", [Hiring, Promotion, Reviews, Screening, partial(Screening, pool=4), BlindScreening, BlindHiring]
)
def test_the_size_factor_gives_the_trials_of_a_smaller_design(probe):
    larger = probe(20)
    kept = [trial.key for trial in larger.trials() if trial.factors[larger.size_factor] < 13]
    assert kept == [trial.key for trial in probe(13).trials()]
