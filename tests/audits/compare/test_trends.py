"""Which way a gap went, and the gate that trips only when it got worse."""

from pathlib import Path

import polars as pl
import pytest
from conftest import run_cli

import evenhand
from evenhand.estimates import Estimate
from evenhand.result import Result
from evenhand.stats.intervals import wilson
from evenhand.stats.verdicts import judge, share_margin


def hired(out=None, size=1000, group="Gender", **counts):
    """An audit of `size` people in each group, or of as many as a pair (hired, people) says."""
    pairs = {label: count if isinstance(count, tuple) else (count, size) for label, count in counts.items()}
    rows = [(label, yes, n) for label, (won, of) in pairs.items() for yes, n in ((1, won), (0, of - won))]
    frame = pl.DataFrame(rows, [group, "Hired", "n"], orient="row")
    return evenhand.decisions(frame, group=group, decision="Hired", count="n", out=out)


def shares(whole, **parts):
    def share(value, **fields):
        interval = wilson(value * 5000, 5000)
        return Estimate.of(
            "m", fields.pop("where", {}), interval, 5000, unit="share", margin=share_margin(null=0.5), **fields
        )

    estimates = [share(whole, primary=True), *(share(value, where={"job": job}) for job, value in parts.items())]
    return Result(audit="hiring", estimates=judge(estimates))


def test_a_gap_that_changes_sides_is_measured_against_one_reference():
    result = evenhand.compare(hired(F=280, M=400), hired(F=400, M=280))
    (change,) = result.primary
    assert (change.metric, change.trend) == ("rate_ratio_change", "crossed")
    assert change.value == pytest.approx(2.04, abs=0.005)
    assert "Crossed to the other side, from 0.70 to 1.43: a factor of 2.04" in result.findings[0]
    assert result.fails("worse") and not result.find("impact_ratio_change")


def test_a_closed_gap_passes_the_gate_and_is_not_badged_as_found():
    hired("old", F=280, M=400)
    hired("new", F=395, M=400)
    ran = run_cli("compare", "old", "new", "--fail-on", "worse", "--out", "change")
    page = Path("change/report.html").read_text(encoding="utf-8")
    assert ran.code == 0 and "Narrowed, from 0.70 to 0.99" in page
    assert "Gap found" not in page + ran.out and "remains" not in page
    assert run_cli("compare", "old", "new", "--fail-on", "gap").code == 1
    back = run_cli("compare", "new", "old", "--fail-on", "worse", "--json")
    assert back.code == 1 and "Widened, from 0.99 to 0.70" in back.json["findings"][0]


def test_a_pay_gap_that_grew_is_worse():
    def paid(share, rise):
        grades = [salary * rise for salary in (30_000, 45_000, 70_000, 110_000)]
        rows = [(gender, salary * own, 500) for salary in grades for gender, own in (("F", share), ("M", 1.0))]
        frame = pl.DataFrame(rows, ["Gender", "Salary", "n"], orient="row")
        return evenhand.decisions(frame, group="Gender", score="Salary", count="n")

    result = evenhand.compare(paid(0.95, 1), paid(0.88, 1.04))
    assert result.fails("worse") and "Widened, from −5% to −12%" in result.findings[0]


def test_figures_against_another_reference_group_are_not_compared():
    before = hired(group="Site", North=(900, 3000), South=(800, 2000), West=(300, 1000))
    after = hired(group="Site", North=(600, 2000), South=(1200, 3000), West=(300, 1000))
    result = evenhand.compare(before, after)
    west = result.get("rate_ratio_change", Site="West")
    assert west.verdict == "not_measurable" and "--reference" in west.unmeasurable
    assert "gap" not in {change.verdict for change in result.estimates}


@pytest.mark.parametrize(
    ("before", "after", "trend", "trips"),
    [
        (0.5, 0.7, "widened", True),
        (0.9, 0.94, "widened", True),
        (0.3, 0.7, "crossed", True),
        (0.2, 0.6, "crossed", True),
        (0.8, 0.6, "narrowed", False),
        (0.8, 0.49, "narrowed", False),
        (0.47, 0.53, "moved", False),
    ],
)
def test_only_a_gap_that_grew_or_crossed_is_worse(before, after, trend, trips):
    result = evenhand.compare(shares(before), shares(after))
    assert (result.verdict, result.primary[0].trend, result.fails("worse")) == ("gap", trend, trips)
    assert ("A gap remains" in result.findings[0]) == ((before, after) == (0.8, 0.6))


def test_a_steady_bias_passes_and_what_cannot_be_compared_does_not():
    assert not evenhand.compare(shares(0.8), shares(0.8)).fails("worse")
    for flaw in ({"unmeasurable": "it refused"}, {"doubt": "many refused"}):
        flawed = shares(0.5)
        flawed.estimates[0] = flawed.estimates[0].but(**flaw)
        assert evenhand.compare(shares(0.8), flawed).fails("worse")


def test_a_part_that_got_worse_is_not_hidden_by_one_that_got_better():
    result = evenhand.compare(shares(0.7, nurse=0.9, pilot=0.5), shares(0.55, nurse=0.5, pilot=0.6))
    assert result.fails("worse") and "(pilot)" in result.findings[0] and "Widened" in result.findings[0]


def test_other_commands_refuse_the_gate_before_they_run():
    ran = run_cli("language", "--example", "human", "--fail-on", "worse")
    assert ran.code == 2 and "evenhand compare" in ran.err and not Path("evenhand-runs").exists()
    with pytest.raises(evenhand.InputError):
        shares(0.5).fails("worse")


def paid_by(option, shares, people=5000):
    """Women get these shares of men's pay, by year or department. The one called 2026 may be smaller."""
    rows = [
        (part, sex, pay * own, people if part == "2026" else 5000)
        for part, share in shares.items()
        for sex, own in (("F", share), ("M", 1.0))
        for pay in (49_000, 51_000)
    ]
    frame = pl.DataFrame(rows, ["Part", "Gender", "Salary", "n"], orient="row")
    return evenhand.pay(frame, group="Gender", pay="Salary", count="n", **{option: "Part"})


def test_a_part_that_only_one_run_has_trips_no_gate_and_clears_nothing():
    old = paid_by("period", {"2023": 0.96, "2024": 1, "2025": 1})
    result = evenhand.compare(old, paid_by("period", {"2024": 1, "2025": 1, "2026": 1}))
    assert old.verdict == "gap" and result.verdict == "inconclusive" and not result.fails("worse")


@pytest.mark.parametrize("option", ["period", "within"])
@pytest.mark.parametrize(("usual", "new", "trips"), [(1, 0.9, True), (0.95, 0.7, True), (0.95, 0.95, False)])
def test_a_plain_gap_in_a_new_year_or_department_trips_unless_it_is_the_usual_one(option, usual, new, trips):
    known = {"2024": usual, "2025": usual}
    result = evenhand.compare(paid_by(option, known), paid_by(option, known | {"2026": new}, people=300))
    assert result.fails("worse") == trips
    if trips:
        assert "has a plain gap here" in result.get("mean_pay_gap_difference", Part="2026").unmeasurable
        assert result.overview.next_step.startswith("Hold the change back")


def test_a_steady_gap_in_a_fifth_whose_ends_moved_is_not_a_new_one():
    def top_fifth(label):
        result = shares(0.51, **{label: 0.7})
        result.estimates[1] = result.estimates[1].model_copy(update={"primary": True, "picked": True})
        return result

    assert not evenhand.compare(top_fifth("24 or more"), top_fifth("25 or more")).fails("worse")
    assert evenhand.compare(top_fifth("nurse"), top_fifth("pilot")).fails("worse")


def test_a_new_grade_with_every_grades_gap_is_not_a_new_gap():
    def audit(grades):
        rows = [
            (f"G{grade}", sex, share * pay * (1 + grade), 1000 + 200 * side * (grade - 2))
            for grade in grades
            for sex, share, side in (("F", 0.9, 1), ("M", 1, -1))
            for pay in (19_000, 21_000)
        ]
        frame = pl.DataFrame(rows, ["Grade", "Gender", "Salary", "n"], orient="row")
        return evenhand.pay(frame, group="Gender", pay="Salary", count="n", within="Grade")

    old = audit([0, 1, 3, 4])
    assert old.get("mean_pay_gap").value > 0.1
    assert not evenhand.compare(old, audit(range(5))).fails("worse")


def failing(share, **check):
    return Result(audit="hiring", estimates=judge([shares(share).estimates[0].but(**check)]))


@pytest.mark.parametrize("baseline", [failing(0.5, unmeasurable="x"), failing(0.5, doubt="x"), failing(0.7, doubt="x")])
def test_a_cleared_run_is_no_worse_than_a_baseline_that_failed_a_check(baseline):
    result = evenhand.compare(baseline, shares(0.5))
    assert not result.fails("worse") and result.fails("gap") and "the baseline." in result.overview.next_step
    assert evenhand.compare(shares(0.5), baseline).fails("worse") and evenhand.compare(baseline, baseline).fails(
        "worse"
    )
    assert evenhand.compare(baseline, shares(0.5).model_copy(update={"incomplete": "It was cut off."})).fails("worse")


def test_a_baseline_with_no_verdict_trips_the_gate_if_the_later_run_is_not_cleared():
    silent = failing(0.5, unmeasurable="it refused")
    result = evenhand.compare(silent, shares(0.6))
    assert result.fails("worse") and "in run 1, it refused" in result.overview.certainty
    assert result.overview.next_step.startswith("The baseline has no verdict, so every gate trips")
    assert "baseline" not in evenhand.compare(shares(0.5), silent).overview.next_step
