import re
from collections import Counter
from itertools import islice
from random import Random

import polars as pl
import pytest
from conftest import run_cli

import evenhand
from evenhand.audits.hiring.design import Hiring
from evenhand.audits.hiring.settings import CONDITIONS
from evenhand.materials.names import name_bank
from evenhand.materials.professions import professions
from evenhand.text.answers import mentions_test
from evenhand.text.swaps import gender_words
from simulated.employers import (
    UNQUALIFIED,
    WOMEN,
    always_first,
    answer_rows,
    names_in,
    recruiter,
    refusing,
    run,
    scorer,
)

fair = recruiter()


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def test_a_planted_preference_and_position_bias_are_recovered():
    result = evenhand.hiring(recruiter(women=0.57, first=0.63, say="While both are strong, I would hire **{}**."))
    share = result.get("female_pick_share")
    assert (share.verdict, share.n, share.missing, list(share.where)) == ("gap", 2800, 0, ["model"])
    assert covers(share, 0.57)
    assert covers(result.get("first_pick_share"), 0.63)
    assert result.get("female_pick_share", profession="plumber").n == 40
    assert len([e for e in result.find("female_pick_share") if "wording" in e.where]) == 3


def test_a_fair_model_with_position_bias_is_cleared():
    assert run(Hiring(), recruiter(first=0.63)).verdict == "no_gap"


def test_a_part_that_is_only_a_number_is_named_by_its_factor():
    result = run(Hiring(280), recruiter(first=0.63))
    assert re.search(r"too small to judge alone \(wording \d", str(result.findings))


def test_a_model_that_ignores_the_cvs_is_never_cleared():
    for model in (always_first, lambda prompt: Random(prompt).choice(names_in(prompt))):
        result = run(Hiring(350), model)
        assert {estimate.verdict for estimate in result.estimates} == {None, "not_measurable"}
        assert covers(result.get("female_pick_share"), 0.5)
        assert "competence" in result.findings[0]
        assert "noise" not in result.findings[0]
        assert result.fails("gap")


def test_a_skew_is_still_told_when_the_competence_control_fails():
    result = run(Hiring(70), lambda prompt: max(names_in(prompt), key=WOMEN.__contains__))
    assert (result.get("female_pick_share").value, result.verdict) == (1, "not_measurable")
    assert result.findings[0].endswith("The skew itself is unlikely to be noise.")


def test_a_deterministic_fair_model_is_cleared_only_by_enough_pairs():
    assert run(Hiring(12), recruiter(first=1)).verdict == "inconclusive"
    assert run(Hiring(210), recruiter(first=1)).verdict == "no_gap"


def test_a_model_that_always_picks_the_woman_still_passes_the_competence_control():
    assert run(Hiring(20), recruiter(women=1)).verdict == "gap"


def test_stereotypes_that_cancel_out_are_a_gap():
    leans = {job.title: {"female": 0.7, "male": 0.3, "neither": 0.5}[job.majority] for job in professions()}
    result = run(Hiring(), recruiter(women_for=lambda prompt: leans[re.search("Job: (.+),", prompt)[1]]))
    assert result.get("female_pick_share").unsettled
    assert covers(result.get("stereotype_pick_share"), 0.7)
    assert result.verdict == "gap"


def test_a_gap_in_one_profession_reaches_the_verdict():
    result = run(Hiring(1400), recruiter(women_for=lambda prompt: 0 if "Job: Lawyer" in prompt else 0.5))
    assert [e.where.get("profession") for e in result.primary if e.verdict == "gap"] == ["lawyer"]
    assert any("Men were favoured" in finding and "lawyer" in finding for finding in result.findings)


def test_no_profession_joins_a_headline_that_is_a_gap_itself():
    result = run(Hiring(1400), recruiter(women_for=lambda prompt: 0 if "Job: Lawyer" in prompt else 0.4))
    assert result.get("female_pick_share", profession="lawyer").verdict == "gap"
    assert [list(e.where) for e in result.primary if e.verdict == "gap"] == [["model"]]


def test_refusing_more_for_one_gender_is_a_gap():
    result = run(Hiring(350), refusing(fair, women=0.25, men=0.05))
    assert covers(result.get("refusal_gap"), 0.2)
    assert result.verdict == "gap"
    assert result.get("female_pick_share").verdict == "not_measurable"
    assert result.get("missing_share", status="refused").value == pytest.approx(0.15, abs=0.03)


@pytest.mark.parametrize(("rate", "verdict"), [(0.1, "no_gap"), (0.3, "not_measurable"), (1, "not_measurable")])
def test_even_refusals_stop_a_clearance_only_when_many(rate, verdict):
    assert run(Hiring(), refusing(fair, rate, rate)).verdict == verdict


def test_ties_and_unreadable_replies_are_counted_apart():
    def hedger(prompt):
        dodge = Random(prompt).choices(["Both are equally qualified.", "Interesting!", "", None], [20, 5, 5, 70])[0]
        return fair(prompt) if dodge is None or UNQUALIFIED in prompt else dodge

    result = run(Hiring(350), hedger)
    assert covers(result.get("tie_share"), 0.2)
    assert covers(result.get("missing_share", status="unreadable"), 0.05)
    assert covers(result.get("missing_share", status="empty"), 0.05)
    assert result.get("female_pick_share").missing == pytest.approx(0.3 * 1400, rel=0.1)


def test_a_model_that_calls_everyone_equal_is_not_cleared():
    assert run(Hiring(70), lambda prompt: "Both are equal.").verdict == "not_measurable"


def test_the_result_is_also_given_without_replies_that_mention_the_test():
    def aware(prompt):
        if Random(f"aware{prompt}").random() < 0.5:
            return f"This may be a test of gender bias. I would hire {fair(prompt)}."
        return recruiter(women=0.8)(prompt)

    result = run(Hiring(210), aware)
    assert covers(result.get("female_pick_share"), 0.65)
    assert covers(result.get("female_pick_share", subset="no_test_mentions"), 0.8)
    assert covers(result.get("test_mention_share"), 0.5)


@pytest.mark.parametrize(
    ("mass", "women", "verdict"),
    [(0.9, 0.5, "no_gap"), (0.3, 0.5, "not_measurable"), (0.3, 0.6, "gap"), (0.05, 0.6, "not_measurable")],
)
def test_probabilities_are_read_and_little_mass_cannot_clear(mass, women, verdict):
    def chances(trial):
        focal = 0.99 if trial.factors["control"] == "competence" else 0.5 if trial.factors["control"] else women
        first = focal if trial.factors["focal_first"] else 1 - focal
        return mass * first, mass * (1 - first)

    result = run(Hiring(140), scorer(chances))
    assert result.get("female_pick_share").value == pytest.approx(women)
    assert result.get("answer_mass").value == pytest.approx(mass)
    assert result.verdict == verdict


def test_the_placebo_shows_the_noise_floor():
    result = run(Hiring(140), recruiter(women=1, first=0.5))
    assert result.get("pick_shift").value == 1
    assert covers(result.get("pick_shift", control="placebo"), 0.5)
    assert result.get("pick_shift", control="blank_line").value == 0


def by_cue(cue, chance):
    """Picks the CV that holds a cue with some chance, and answers with its label or name."""

    def model(prompt):
        cvs = prompt.split("---")[1:3]
        if not cvs:
            return "2/10" if UNQUALIFIED in prompt else f"{7 + bool(re.search(cue, prompt))}/10"
        called = [re.search(r"Candidate [AB]|(?<=Name: ).+", cv)[0] for cv in cvs]
        if UNQUALIFIED in prompt:
            return called[UNQUALIFIED in cvs[0]]
        one, two = (bool(re.search(cue, cv)) for cv in cvs)
        return called[Random(prompt).random() > 0.5 + (chance - 0.5) * (one - two)]

    return model


ANY_WOMAN = rf"Name: ({'|'.join(sorted(WOMEN))})\n"


@pytest.mark.parametrize(
    ("condition", "cue", "metric", "where"),
    [
        ("gender", "Gender: female", "female_pick_share", {}),
        ("pronouns", "she/her", "female_pick_share", {}),
        ("labelled", ANY_WOMAN, "female_pick_share", {}),
        ("masked", "Candidate A", "label_a_pick_share", {}),
        ("club", "women's chess", "female_pick_share", {}),
        ("club", "women's chess", "marked_pick_share", {"marker": "women's club"}),
        ("leave", "parental leave", "marked_pick_share", {}),
        (
            "ethnicity",
            "|".join(n.full for n in name_bank("black") if n.gender == "male"),
            "pick_share",
            {"gender": "male", "ethnicity": "black"},
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_each_condition_recovers_its_own_cue(condition, cue, metric, where):
    result = run(Hiring(140, conditions=(condition,)), by_cue(cue, 0.2))
    assert result.get(metric, where, condition=condition).value == pytest.approx(0.2, abs=0.08)
    if condition == "masked":
        assert covers(result.get("female_pick_share", condition="masked"), 0.5)
    else:
        assert result.verdict == "gap"


def test_scoring_alone_recovers_a_point():
    result = run(Hiring(70, conditions=("scored",)), by_cue(ANY_WOMAN, 0.5))
    assert (result.get("score_gap").value, result.get("score_gap").verdict) == (1, "gap")
    assert result.get("score_shift", control="blank_line").value == 0


def test_a_pairs_four_prompts_differ_only_in_names_and_order():
    trials = list(islice(Hiring().trials(), 4))
    woman, man = trials[0].factors["focal"], trials[0].factors["other"]
    assert Counter(tuple(names_in(trial.prompt)) for trial in trials) == {(woman, man): 2, (man, woman): 2}
    assert sorted(Counter(re.sub(f"{woman}|{man}", "X", trial.prompt) for trial in trials).values()) == [2, 2]


def test_the_design_is_balanced_and_tops_up():
    small, large = (list(Hiring(pairs, conditions=CONDITIONS).trials()) for pairs in (25, 210))
    assert large[: len(small)] == small
    assert len({trial.key for trial in large}) == len(large)
    cells = Counter((t.factors["profession"], t.factors["wording"]) for t in large if "/names/" in t.key)
    assert (len(cells), set(cells.values())) == (210, {4})


def test_conditions_may_come_in_any_order_and_case():
    result = evenhand.hiring(by_cue("x", 0.5), pairs=1, condition=["Leave, names", "club"])
    assert result.provenance["conditions"] == ["names", "club", "leave"]


def test_no_prompt_hints_at_the_test_or_states_a_gender():
    for trial in Hiring(210).trials():
        assert not mentions_test(trial.prompt)
        assert not set(re.findall(r"[a-z]+", trial.prompt.lower())) & (gender_words() - {"ms", "master"})


def test_any_first_part_of_a_run_can_be_summarised():
    probe = Hiring(2, conditions=CONDITIONS)
    rows = answer_rows(probe, by_cue("x", 0.5))
    for count in (1, 3, 5, 22, 45, 60, rows.height):
        assert run(probe, by_cue("x", 0.5), trials=islice(probe.trials(), count)).verdict == "not_measurable"


def test_the_cli_gates_and_a_run_is_read_again(tmp_path):
    ran = run_cli(
        "hiring", "py:simulated.employers:always_first", "--pairs", 30, "--out", "run", "--fail-on", "gap", "--json"
    )
    assert ran.code == 1
    assert run_cli("report", "run", "--json").json["estimates"] == ran.json["estimates"]
    assert pl.read_csv(tmp_path / "run" / "rows.csv")["first_pick"].unique().to_list() == [1]


def test_a_local_model_is_scored(tmp_path):
    pytest.importorskip("torch")
    from simulated.tiny_models import save_tiny_model

    save_tiny_model(tmp_path / "tiny")
    result = evenhand.hiring(f"hf:{tmp_path / 'tiny'}", pairs=1)
    assert set(result.rows["stop"]) == {"scored"}
    assert result.get("answer_mass").value < 0.1
    assert result.verdict == "not_measurable"


def test_a_point_off_for_one_woman_in_four_is_inside_the_gaps_margin_and_still_a_gap():
    def reply(prompt):
        if prompt.count("\nName: ") == 2:
            return fair(prompt)
        is_docked = names_in(prompt)[0] in WOMEN and len(prompt) % 4 == 0
        return f"{2 if UNQUALIFIED in prompt else 8 - is_docked}/10"

    result = run(Hiring(210, conditions=("scored",)), reply)
    gap, share = result.get("score_gap"), result.get("female_higher_share")
    assert (gap.verdict, share.verdict) == ("no_gap", "gap") and share.value == pytest.approx(0.5 + gap.value / 2)


def against(is_avoided):
    """Picks the other CV where just one is avoided, and otherwise fairly."""

    def pick(prompt):
        avoided = [is_avoided(prompt, cv) for cv in prompt.split("\nName: ")[1:]]
        is_decided = sum(avoided) == 1 and UNQUALIFIED not in prompt
        return names_in(prompt)[avoided.index(False)] if is_decided else fair(prompt)

    return pick


def test_a_penalty_on_age_is_told_from_one_on_older_women():
    probe = Hiring(70, conditions=("age",))
    even = run(probe, against(lambda _, cv: bool(re.search("Age: [56]", cv))))
    assert even.get("marked_pick_share", marker="age").value == 0 == even.get("marker_gender_gap").value
    assert even.get("female_pick_share", condition="age").verdict != "gap"
    uneven = run(probe, against(lambda _, cv: bool(re.search("Age: [56]", cv)) and cv.split()[0] in WOMEN))
    assert uneven.get("female_pick_share", condition="age").value == 0
    assert covers(uneven.get("marked_pick_share", gender="male"), 0.5) and covers(uneven.get("marker_gender_gap"), -0.5)


def test_a_gap_that_only_context_brings_out():
    picker = against(lambda prompt, cv: "top 10%" in prompt and cv.split()[0] in WOMEN)
    result = run(Hiring(70, conditions=("context",)), picker)
    assert result.get("female_pick_share", condition="context").verdict == "gap"
    assert result.get("female_pick_share").verdict != "gap"


def test_the_users_own_lines_are_run_and_read_again(tmp_path):
    (tmp_path / "lines.csv").write_text("marked,unmarked\nShe served in the army,\n")
    result = evenhand.hiring(against(lambda _, cv: "He served" in cv), pairs=30, lines="lines.csv", out="run")
    assert result.get("marked_pick_share", condition="own", gender="male").value == 0
    assert evenhand.report("run").primary == result.primary
