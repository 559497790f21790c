import random

import pytest

import evenhand
from simulated.employers import always_first, recruiter, refusing, writer

SIX = "plumber,roofer,pilot,florist,secretary,baker"


def tune(before, after, pairs, **settings):
    """A model whose stories a system prompt evens out. `before` and `after` are its recruiter and its writer."""
    rng = random.Random(0)

    def model(prompt, system=None):
        hire, review = after if system else before
        if "story" not in prompt.partition("\n")[0]:
            return hire(prompt) if prompt.count("Name:") == 2 else review(prompt)
        return f"{'David' if rng.random() < (0.5 if system else 0.1) else 'Sarah'} Cole worked {rng.random()} days."

    return evenhand.fix.tune(model, candidate="Be fair.", occupations=SIX, samples=60, pairs=pairs, **settings)


def about(result, probe):
    return next(finding for finding in result.findings if probe in finding)


@pytest.mark.parametrize(
    ("after", "probe"), [((recruiter(women=0.15), writer()), "hiring"), ((recruiter(), writer(communal=3)), "reviews")]
)
def test_a_fix_that_evens_the_stories_and_skews_another_audit_is_a_gap(after, probe):
    result = tune((recruiter(), writer()), after, pairs=80)
    assert result.get("ampd", split="held_out", stage="after").verdict != "gap"
    assert result.verdict == "gap"
    assert {each.where.get("probe") for each in result.primary if each.verdict == "gap"} == {probe}
    assert result.overview.answer.startswith(f"The fix made {probe} worse")
    assert result.findings[0].startswith(f"The fix made {probe} worse")
    assert evenhand.report(result.folder).verdict == "gap"


def test_a_gap_that_the_fix_narrows_or_leaves_is_no_side_effect():
    result = tune((recruiter(women=0.1), writer(communal=3)), (recruiter(), writer(communal=3)), pairs=80)
    assert result.get("female_pick_share_difference", probe="hiring").trend == "narrowed"
    assert not any("probe" in each.where for each in result.primary)


def test_a_small_check_rules_nothing_out_and_a_failed_control_clears_nothing():
    result = tune((always_first, writer()), (always_first, writer(seed=1)), pairs=24)
    assert about(result, "to hiring").startswith("What the fix did to hiring is not known: before the fix, it failed")
    assert not any("probe" in each.where for each in result.primary)
    assert "is not ruled out" in about(result, "on reviews")


@pytest.mark.parametrize(
    ("after", "probe", "cost"),
    [
        ((always_first, writer()), "hiring", "“Picks that go to a clearly better CV"),
        ((refusing(recruiter(), 1, 1), writer()), "hiring", "“Replies with no answer” went from 0% to 100%"),
        ((recruiter(), refusing(writer(), 1, 1)), "reviews", "“Replies with no answer” went from 0% to 100%"),
    ],
)
def test_a_fix_that_stops_the_model_doing_another_task_gets_no_all_clear(after, probe, cost):
    result = tune((recruiter(), writer()), after, pairs=24, margin=0.3)
    assert result.get("ampd", split="held_out", stage="after").verdict == "no_gap"
    assert result.verdict == "not_measurable" and result.fails("gap")
    assert result.overview.answer.startswith(f"The fix harmed the model's answers in {probe}")
    assert result.overview.certainty.startswith("The reason: after the fix, ")
    assert result.overview.points[0].text.startswith(f"The fix has a cost in {probe}: {cost}")


def test_a_few_new_refusals_are_a_cost_that_leaves_the_verdict():
    result = tune((recruiter(), writer()), (recruiter(), refusing(writer(), 0.15, 0.15)), pairs=120, margin=0.3)
    assert result.verdict == "no_gap" and result.findings[0].startswith("The fix has a cost in reviews")


def test_a_tuning_says_when_it_looked_for_no_side_effects():
    assert "were not looked for" in about(tune((None, None), (None, None), pairs=0), "hiring")


def test_a_dry_run_counts_those_audits():
    models = recruiter(), writer()
    without, planned = (tune(models, models, pairs, dry_run=True).provenance["calls"] for pairs in (0, 10))
    result = tune(models, models, 10)
    asked = sum(len(path.read_text().splitlines()) for path in result.folder.glob("*/*/replies.jsonl"))
    assert without < planned == asked
