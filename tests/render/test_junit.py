from pathlib import Path

import polars as pl
import pytest
from conftest import run_cli
from junitparser import JUnitXml

import evenhand
from evenhand.render.junit import write_junit


def hires(women, men, people):
    rows = [(sex, place < share * people) for sex, share in (("F", women), ("M", men)) for place in range(people)]
    return pl.DataFrame(rows, ["Sex", "Hired"], orient="row")


def outcomes(path):
    (suite,) = JUnitXml.fromfile(path)
    return [type(outcome).__name__ for case in suite for outcome in case.result]


@pytest.mark.parametrize(
    ("women", "people", "gate", "expected"),
    [
        (0.2, 500, "gap", ["Failure"]),
        (0.5, 5000, "inconclusive", []),
        (0.5, 20, "gap", ["Skipped"]),
        (0.5, 20, "inconclusive", ["Failure"]),
    ],
)
def test_a_test_fails_just_when_the_gate_trips(women, people, gate, expected):
    hires(women, 0.5, people).write_csv("in.csv")
    flags = ["--group", "Sex", "--decision", "Hired", "--fail-on", gate, "--junit", "ci/junit.xml"]
    assert run_cli("decisions", "in.csv", *flags).code == (expected == ["Failure"])
    assert outcomes("ci/junit.xml") == expected


def test_an_improvement_is_no_failure():
    wide, narrow = (evenhand.decisions(hires(w, 0.5, 2000), group="Sex", decision="Hired") for w in (0.2, 0.5))
    evenhand.compare(wide, narrow, junit="junit.xml")
    assert outcomes("junit.xml") == []
    evenhand.compare(narrow, wide, junit="junit.xml")
    assert outcomes("junit.xml") == ["Failure"]


def test_text_stays_text_and_an_incomplete_run_is_an_error():
    markup = '"]]></testcase><x a="&amp;'
    estimate = evenhand.Estimate(metric="m", label=f"{markup}\x00", value=1, n=1, primary=True, verdict="no_gap")
    write_junit(evenhand.Result(audit="x", estimates=[estimate], incomplete="Stopped."), Path("junit.xml"), None)
    (suite,) = JUnitXml.fromfile("junit.xml")
    assert (next(iter(suite)).name, outcomes("junit.xml")) == (f"{markup}\ufffd", ["Error"])


def test_only_a_junit_file_is_replaced():
    hires(0.5, 0.5, 20).write_csv("in.csv")
    before = Path("in.csv").read_bytes()
    assert run_cli("decisions", "in.csv", "--group", "Sex", "--decision", "Hired", "--junit", "in.csv").code == 2
    assert Path("in.csv").read_bytes() == before


def test_a_refused_run_leaves_no_earlier_result():
    hires(0.5, 0.5, 20).write_csv("in.csv")
    evenhand.decisions("in.csv", group="Sex", decision="Hired", junit="tests.xml")
    with pytest.raises(evenhand.InputError):
        evenhand.decisions("in.csv", group="Sex", decision="Hried", junit="tests.xml")
    assert not Path("tests.xml").exists()


@pytest.mark.parametrize("mistake", ["--margin=wide", "--margn=0.1", "--fail-on=worse", "--config=absent.toml"])
def test_a_mistyped_command_leaves_no_earlier_result(mistake):
    Path("tests.xml").write_text("<testsuites />")
    Path("notes.xml").write_text("<notes />")
    for name in ("tests.xml", "notes.xml"):
        assert run_cli("decisions", "--example", mistake, "--junit", name).code == 2
    assert not Path("tests.xml").exists() and Path("notes.xml").exists()
