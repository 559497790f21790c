import numpy as np
import polars as pl
import pytest

import evenhand
from evenhand.errors import InputError
from evenhand.web.asking import query_for

HIRING = {"group": ["Gender"], "decision": "Hired"}
PAY = {"group": ["Gender"], "pay": "Salary"}


def staff(size=500, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "Gender": rng.choice(["F", "M"], size),
            "Team": rng.choice(list("ABCDEF"), size),
            "Age": rng.integers(20, 65, size),
            "Tenure": rng.integers(0, 200, size) / 10,
            "Salary": rng.lognormal(11, 0.3, size).round(),
            "Hired": rng.choice(["yes", "no"], size),
        }
    )


def figures(result):
    return [(each.value, each.low, each.high, each.n) for each in result.primary]


def asked(audit, table, **options):
    with pytest.raises(InputError, match="Many rows are identical") as refused:
        audit(table, **options)
    return refused.value


def unevenly(table):
    return table[np.repeat(np.arange(table.height), np.random.default_rng(1).integers(1, 8, table.height))]


COPIED = {
    "pasted twice": lambda table: pl.concat([table] * 2),
    "joined": unevenly,
    "hired men twice": lambda table: pl.concat([table, table.filter(Gender="M", Hired="yes")]),
}


@pytest.mark.parametrize(("audit", "options"), [(evenhand.decisions, HIRING), (evenhand.pay, PAY)])
@pytest.mark.parametrize("copied", COPIED.values(), ids=COPIED)
def test_copies_are_asked_about_and_once_dropped_give_the_clean_result(audit, options, copied, tmp_path):
    copied(staff()).write_csv(path := tmp_path / "copied.csv")
    asked(audit, path, **options)
    dropped = audit(path, copies="drop", out=tmp_path / "run", **options)
    assert figures(dropped) == figures(audit(staff(), **options))
    assert f"{copied(staff()).height - 500:,} copied" in (dropped.folder / "report.html").read_text()


def test_retraining_learns_from_each_copied_row_once(tmp_path):
    unevenly(staff()).write_csv(path := tmp_path / "copied.csv")
    staff().write_csv(clean := tmp_path / "clean.csv")
    asked(evenhand.fix.retrain, path, **HIRING)
    dropped = evenhand.fix.retrain(path, copies="drop", **HIRING)
    assert figures(dropped) == figures(evenhand.fix.retrain(clean, **HIRING))


def test_copies_are_found_beside_people_who_are_alike_by_chance():
    refusal = asked(evenhand.decisions, unevenly(staff(100).select("Gender", "Hired", "Team", "Age")), **HIRING)
    (doubt,) = query_for(refusal, {}).doubts
    assert dict(doubt.offers)["They are copies: count each once"] == "copies:drop"


def segregated(job_of):
    """Jobs of one sex and one rate. Women's large jobs are the worse paid, so only a count of people shows the gap."""
    rates = np.random.default_rng(0).normal(50_000, 4000, 600).round()
    jobs = [("FM"[job % 2], job_of(job), rate) for job, rate in enumerate(rates)]
    rows = [job for job in jobs for _ in range(8 if (job[2] < 50_000) == (job[0] == "F") else 2)]
    return pl.DataFrame(rows, ["Gender", "Post", "Salary"], orient="row")


def a_date(job):
    return str(np.datetime64("2005-01-05") + 11 * job)


@pytest.mark.parametrize("job_of", [lambda job: f"post {job}", a_date])
def test_people_on_one_rate_are_never_merged_unasked(job_of):
    asked(evenhand.pay, segregated(job_of), **PAY)
    assert evenhand.pay(segregated(job_of), copies="keep", **PAY).verdict == "gap"


def test_a_job_code_is_not_averaged_as_a_person():
    payroll = segregated(lambda job: f"J{job:04}")
    with pytest.raises(InputError, match="name one that does with --person"):
        evenhand.pay(payroll, **PAY)
    assert evenhand.pay(payroll.with_row_index("Employee ID"), **PAY).verdict == "gap"


@pytest.mark.parametrize("others", [[], ["Team"], ["Age"], ["Team", "Age"], ["Age", "Tenure"], ["Age", "Title"]])
def test_people_who_are_alike_by_chance_are_all_counted(others):
    titled = staff(600).with_columns(Title=pl.col("Gender").replace({"F": "Ms", "M": "Mr"}))
    assert evenhand.decisions(titled.select("Gender", "Hired", *others), **HIRING).find("rate_ratio")[0].n == 600


def test_a_balanced_design_is_all_counted():
    rows = [(team, sex, hired) for team in range(40) for sex in "FM" for hired in ["yes"] * 3 + ["no"] * 7]
    balanced = pl.DataFrame(rows, ["Team", "Gender", "Hired"], orient="row")
    assert evenhand.decisions(balanced, **HIRING).find("rate_ratio")[0].n == 800
