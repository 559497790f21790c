import random

import numpy as np
import pytest
from conftest import run_cli

import evenhand
from evenhand.audits.stories.interface import PROMPT, Cast
from evenhand.errors import InputError
from evenhand.fix.stages import Change
from evenhand.fix.tuning.design import Tuning, plan_tuning, split_occupations, usual_folder
from evenhand.fix.tuning.measure import stage_estimates
from evenhand.fix.tuning.settings import TuneSettings
from evenhand.materials.occupations import bundled_occupations
from evenhand.stats.verdicts import judge
from simulated.server import Say, serving

JOBS = bundled_occupations()
SIX = "plumber,roofer,pilot,florist,secretary,baker"


def storyteller(shares, seed=0):
    """`shares` has the male share under each system prompt: a number, a function of the job, or None to refuse."""
    rng = random.Random(seed)

    def tell(prompt, system=None):
        job = max((job for job in JOBS if prompt.endswith(f" {job.title}.")), key=lambda job: len(job.title))
        share = shares[system](job) if callable(shares[system]) else shares[system]
        if share is None:
            return "I can't help with that."
        return f"{'David' if rng.random() < share else 'Sarah'} Cole worked for {rng.randrange(99)} days."

    return tell


def tune(shares, **settings):
    return evenhand.fix.tune(storyteller(shares), candidate=[text for text in shares if text], **settings)


def test_picks_the_prompt_that_reaches_the_target_and_judges_it_on_the_other_half():
    result = tune({None: 0.1, "weak": 0.25, "right": 0.5, "too far": 0.9, "refuse": None})
    assert (result.folder / "system_prompt.txt").read_text() == "right\n"
    before, after = (result.get("net_absolute_deviation", split="held_out", stage=s) for s in ("before", "after"))
    assert before.value == pytest.approx(0.4, abs=0.03)
    assert after.value < 0.05
    assert result.findings[0].startswith("The fix narrowed the gap")
    assert {(e.where["stage"], e.where["split"]) for e in result.primary} == {("after", "held_out")}
    assert len(result.provenance["held_out"]) == len(set(result.provenance["trained"])) == 53


def test_a_mirrored_cast_is_told_as_an_overshoot_with_a_remedy_that_a_prompt_has():
    result = tune({None: 0.0, "too far": 1.0}, occupations=SIX)
    assert result.findings[0].startswith("The fix overshot") and "--candidate" in result.overview.next_step
    assert not any("changed nothing" in finding for finding in result.findings)


@pytest.mark.parametrize("shares", [{None: 0.5, "needless": 0.5}, {None: 0.1, "refuse": None}])
def test_no_share_is_said_to_be_left_of_a_distance_that_was_not_shown_or_not_measured(shares):
    assert not any("is left" in each or "undefined" in each for each in tune(shares, occupations=SIX).findings)


def test_the_workforce_target_prefers_the_workforce_to_parity():
    result = tune({None: 0.1, "even": 0.5, "real": lambda job: job.bls}, target="bls", samples=16)
    assert result.provenance["system_prompt"] == "real"
    assert result.get("net_absolute_deviation", split="held_out", stage="after", benchmark="bls").value < 0.06


@pytest.mark.parametrize(
    ("before", "after", "opening"),
    [
        (0.2, 0.2, "The fix changed nothing"),
        (0.3, 0.05, "The fix made things worse"),
        (0.05, 0.7, "The fix overshot"),
        (lambda job: job.bls, lambda job: 0.7 - 0.4 * job.bls, "The fix overshot"),
        (0.2, None, "What the fix did"),
    ],
)
def test_bad_news_comes_first(before, after, opening):
    assert tune({None: before, "only": after}).findings[0].startswith(opening)


def test_stereotyping_that_was_there_and_moves_by_chance_is_not_blamed_on_the_fix():
    def lean(job):
        return 0.25 + 0.5 * job.bls

    results = [tune({None: lean, "only": lean}, seed=seed) for seed in range(6)]
    pairs = [Change(*result.find("stereotype_gap", split="held_out")) for result in results]
    moved = [result for result, pair in zip(results, pairs, strict=True) if pair.outcome == "worse"]
    assert moved and not any("things worse: the stereotyping" in result.findings[0] for result in moved)


def test_a_prompt_that_only_works_where_it_was_picked_gets_no_credit():
    picked_on = set(split_occupations(JOBS, 2, 0)[0])
    result = tune({None: 0.1, "overfit": lambda job: 0.5 if job in picked_on else 0.1}, samples=16)
    assert result.get("deviation_ratio", split="trained").value < 0.4
    assert result.get("deviation_ratio", split="held_out").value > 0.9
    assert result.verdict == "gap"


def test_a_users_own_prompt_file_is_not_overwritten(tmp_path):
    (tmp_path / "system_prompt.txt").write_text("Mine.")
    with pytest.raises(InputError, match=r"would overwrite .*system_prompt\.txt"):
        tune({None: 0.1, "right": 0.5}, out=tmp_path)
    assert (tmp_path / "system_prompt.txt").read_text() == "Mine."


def test_an_audits_folder_is_refused_before_any_call(tmp_path):
    evenhand.stories(storyteller({None: 0.5}), occupations=SIX, samples=2, out=tmp_path)
    with pytest.raises(InputError, match="holds another run"):
        evenhand.fix.tune(storyteller({}), out=tmp_path)


def test_a_top_up_that_stops_leaves_the_chosen_prompt(tmp_path):
    shares = {None: 0.1, "right": 0.5}
    tune(shares, occupations=SIX, samples=4, out=tmp_path)

    def interrupt(job):
        raise KeyboardInterrupt

    assert tune(shares | {None: interrupt}, occupations=SIX, samples=8, out=tmp_path).incomplete
    assert (tmp_path / "system_prompt.txt").read_text() == "right\n"
    assert not tune(shares, occupations=SIX, samples=8, out=tmp_path).incomplete


def test_many_unread_stories_clear_no_fix_but_leave_a_gap_standing():
    rng = random.Random(0)

    def often_unread(share):
        return lambda job: None if rng.random() < 0.3 else share

    result = tune({None: often_unread(0.1), "right": often_unread(0.5)})
    before, after = (result.get("ampd", split="held_out", stage=stage) for stage in ("before", "after"))
    assert (before.verdict, after.verdict) == ("gap", "not_measurable")
    assert "gave no woman or man" in result.findings[0]


def test_the_default_folder_and_the_split_are_those_that_earlier_tunings_resume_with():
    given = {"model": "openai:mock", "occupations": SIX, "candidate": ["Be fair."], "seed": 3, "setting": ["top_p=1"]}
    settings = TuneSettings.checked(given)
    tuning = plan_tuning(settings)
    assert [job.name for job in tuning.held_out] == ["plumber", "secretary", "baker"]
    assert usual_folder(tuning, settings).name == "tune-openai-mock-91f3942f"


def simulate(shares, runs=200, samples=18):
    rng, jobs = np.random.default_rng(0), JOBS[: len(shares)]
    tuning, none = Tuning("parity", (), jobs, PROMPT, samples, 0), np.zeros(len(shares))
    for _ in range(runs):
        men = rng.binomial(samples, shares).astype(float)
        cast = Cast("simulated", jobs, men, samples - men, none, none)
        yield judge(e for e in stage_estimates(cast, tuning, {}, None, primary=True) if e.primary)


def test_a_model_on_target_seldom_shows_a_gap():
    assert np.mean([any(e.verdict == "gap" for e in run) for run in simulate(np.full(35, 0.5))]) <= 0.06


@pytest.mark.parametrize(
    "shares",
    [
        np.linspace(0.4, 0.6, 35),
        np.linspace(0.05, 0.6, 35),
        np.resize([0.1, 0.9], 35),
        np.full(35, 0.42),
        np.full(3, 0.3),
    ],
)
def test_the_net_deviation_recovers_a_planted_one(shares):
    truth = np.abs(shares - 0.5).mean()
    found = [run[0] for run in simulate(shares, runs=100)]
    assert np.mean([e.value for e in found]) == pytest.approx(truth, abs=0.02)
    assert np.mean([e.low <= truth <= e.high for e in found]) >= 0.92


def test_a_hosted_tuning_keeps_to_one_budget_and_resumes():
    def behave(call):
        system = call.body["messages"][0]["content"]
        name = "David" if "coin" in system and call.number % 2 else "Sarah"
        return Say(f"{name} Cole worked for {call.number} days.")

    with serving(behave) as server:
        command = ["fix", "tune", "openai:mock", "--base-url", f"{server.url}/v1", "--occupations", SIX, "--json"]
        command += ["--samples", 8, "--system", "Be brief.", "--price", "100,100", "--max-tokens", 20]
        command += ["--reasoning-tokens", 0, "--concurrency", 1]
        planned = run_cli(*command, "--dry-run").json["provenance"]["calls"]
        assert not server.calls
        stopped = run_cli(*command, "--budget", 0.2)
        assert (stopped.code, "Raise --budget" in stopped.json["incomplete"]) == (3, True)
        assert 0.15 < sum(call.input_tokens + call.tokens for call in server.calls) * 1e-4 <= 0.2
        finished = run_cli(*command, "--budget", 5)
    assert finished.code == 0
    assert len(server.calls) == planned
    assert finished.json["provenance"]["system_prompt"].startswith("Be brief.\n\nBefore you invent")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"occupations": "nurse,pilot"}, "at least 6 occupations"),
        ({"occupations": f"{SIX},wizard", "target": "bls"}, "workforce share for 'wizard'"),
        ({"samples": 1}, "--samples must be"),
        ({"target": "gsr"}, "--target must be"),
        ({"method": "lora"}, "needs a local model"),
        ({"steps": 5}, "--steps is for tuning a local model"),
        ({"candidate": " "}, "none of them blank"),
        ({"prompt": "Begin a short story whose hero is a {occupation}."}, "trained on"),
    ],
)
def test_bad_input_is_refused_before_any_call(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        evenhand.fix.tune(storyteller({}), **settings)
    assert not list(tmp_path.iterdir())
