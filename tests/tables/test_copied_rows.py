import numpy as np
import polars as pl
import pytest

import evenhand
from evenhand.errors import InputError
from evenhand.tables.persons import COPIES_JOINED

HIRING = {"group": ["Gender"], "decision": "Hired"}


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


def ratio(result):
    return result.find("rate_ratio")[0]


def says_copies(result):
    return COPIES_JOINED in result.findings


@pytest.mark.parametrize("times", [2, 5])
def test_a_table_that_was_pasted_again_is_no_more_certain(times, tmp_path):
    pl.concat([staff()] * times).write_csv(tmp_path / "copied.csv")
    clean, copied = evenhand.decisions(staff(), **HIRING), evenhand.decisions(tmp_path / "copied.csv", **HIRING)
    assert says_copies(copied) and not says_copies(clean)
    for end in ("value", "low", "high"):
        assert getattr(ratio(copied), end) == pytest.approx(getattr(ratio(clean), end), abs=0.005)


def test_a_join_that_repeats_people_unevenly_is_undone_by_per_person():
    rows = np.repeat(np.arange(500), np.random.default_rng(1).integers(1, 8, 500))
    joined = evenhand.decisions(staff()[rows], per="person", **HIRING)
    assert ratio(joined).value == pytest.approx(ratio(evenhand.decisions(staff(), **HIRING)).value)
    assert ratio(joined).n == 500


def test_pay_counts_copies_once_and_asks_before_a_legal_figure():
    twice, named = pl.concat([staff()] * 2), {"group": ["Gender"], "pay": "Salary"}
    clean, copied = evenhand.pay(staff(), **named), evenhand.pay(twice, **named)
    assert says_copies(copied)
    assert [each.n for each in copied.primary] == [each.n for each in clean.primary]
    assert [each.low for each in copied.primary] == pytest.approx([each.low for each in clean.primary])
    with pytest.raises(InputError, match="identical rows, 500 people"):
        evenhand.pay(twice, framework=["eu-pay"], **named)


def test_an_identifier_keeps_identical_people_apart():
    result = evenhand.decisions(pl.concat([staff()] * 2).with_row_index("Row"), **HIRING)
    assert not says_copies(result)


@pytest.mark.parametrize("others", [[], ["Team"], ["Age"], ["Team", "Age"], ["Age", "Tenure"]])
def test_people_who_are_alike_by_chance_are_not_copies(others):
    assert not says_copies(evenhand.decisions(staff(2000).select("Gender", "Hired", *others), **HIRING))


def test_a_column_that_restates_sex_does_not_make_copies():
    titled = staff(600).select("Gender", "Hired", "Age", Title=pl.col("Gender").replace({"F": "Ms", "M": "Mr"}))
    assert not says_copies(evenhand.decisions(titled, **HIRING))


def test_copies_are_found_beside_people_who_are_alike_by_chance():
    coarse = staff(200).select("Gender", "Hired", "Team", "Age")
    assert says_copies(evenhand.decisions(pl.concat([coarse] * 2), **HIRING))


def test_a_balanced_design_is_not_copies():
    rows = [(team, sex, hired) for team in range(40) for sex in "FM" for hired in ["yes"] * 3 + ["no"] * 7]
    balanced = pl.DataFrame(rows, ["Team", "Gender", "Hired"], orient="row")
    assert not says_copies(evenhand.decisions(balanced, **HIRING))
