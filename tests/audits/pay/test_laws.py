"""The EU's and the UK's figures, against a payroll small enough to work out by hand."""

import re
import zipfile
from pathlib import Path

import polars as pl
import pytest

from evenhand import InputError, pay
from evenhand.audits.pay.legal_figures import per_cent

# Sex, category, pay, hours, bonus, leave, people.
CELLS = [
    ("F", "Clerks", 19_000, 1000, 0, "No", 10), ("M", "Clerks", 40_000, 2000, 0, "No", 10),
    ("F", "=Managers", 80_000, 2000, 2000, "No", 5), ("M", "=Managers", 80_000, 2000, 4000, "No", 15),
    ("F", "=Managers", 10_000, 2000, 1000, "Yes", 5),
]  # fmt: skip
TABLE = pl.DataFrame(
    [cell[:-1] for cell in CELLS for _ in range(cell[-1])],
    ["Sex", "Category", "Pay", "Hours", "Bonus", "Leave"],
    orient="row",
)
FLAGS = {"group": "Sex", "pay": "Pay", "hours": "Hours", "bonus": "Bonus", "leave": "Leave", "within": "Category"}


def sheets(framework, table=TABLE, **flags):
    pay(table, **FLAGS | flags, framework=framework, out="run")
    book = pl.read_excel(f"run/{framework}.xlsx", sheet_id=0)
    return {name: [list(row) for row in sheet.rows()] for name, sheet in book.items()}


def test_the_uks_six_figures():
    book = sheets("uk-pay")
    # By the hour women get 26 on average and 19 at the median, and men 32 and 40. Those on leave count for bonuses.
    assert [row[1] for row in book["Gaps"]] == [18.8, 52.5, 62.5, 62.5, 50, 60]
    assert [row[1:] for row in book["Quartiles"]] == [[100, 0], [0, 100], [25, 75], [25, 75]]
    page = Path("run/uk-pay.html").read_text(encoding="utf-8")
    assert "18.8%" in page and "15 women and 25 men" in page and not re.search("Gap found|interval", page)


def test_the_eus_indicators_and_the_categories_that_reach_five_per_cent():
    book = sheets("eu-pay")
    # With bonuses, women get 26.33 an hour and men 33.2.
    assert [row[1] for row in book["Gaps"]] == [20.7, 62.5, 54.8, 62.5, 50, 60, 18.8, 52.5]
    rows = {row[0]: row[1:] for row in book["Categories"]}
    assert rows["Clerks"] == [10, 10, 5, "Not paid to both", 5, "Yes"]
    assert rows["=Managers"][-2:] == [2.4, "No"]
    assert b"<f>" not in zipfile.ZipFile("run/eu-pay.xlsx").read("xl/worksheets/sheet3.xml")


@pytest.mark.parametrize(("women", "reading"), [(19_002, "No"), (21_000, "Yes"), (20_998, "No")])
def test_the_five_per_cent_is_applied_in_either_direction_before_rounding(women, reading):
    rows = sheets("eu-pay", TABLE.with_columns(pl.col("Pay").replace(19_000, women)))["Categories"]
    assert next(row[-1] for row in rows if row[0] == "Clerks") == reading


def test_the_laws_sign_does_not_follow_the_reference():
    assert sheets("uk-pay", reference="F")["Gaps"][0][1] == 18.8


def test_a_half_is_rounded_away_from_zero():
    assert [str(per_cent(share)) for share in (0.1225, -0.1225, 0.0005, -0.0001)] == ["12.3", "-12.3", "0.1", "0.0"]


def test_nothing_says_that_anyone_complies():
    pay(TABLE, **FLAGS, framework=["eu-pay", "uk-pay"], out="run")
    for page in Path("run").glob("*.html"):
        text = page.read_text(encoding="utf-8")
        assert len(re.findall("complies|complian", text)) == text.count("that anyone complies") > 0


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        (pl.concat(TABLE.with_columns(Year=year) for year in (2025, 2026)), {"period": "Year"}, '"Year=2026"'),
        (TABLE, {"group": "Category", "within": None}, "women with men"),
        (TABLE.with_columns(pl.col("Pay") / 2000), {"hours": None}, "the same year"),
        (pl.concat([TABLE.with_row_index("Employee ID")] * 2), {}, "--rows"),
    ],
)
def test_a_legal_figure_never_rests_on_a_guess(table, flags, message):
    with pytest.raises(InputError, match=message):
        pay(table, **FLAGS | flags, framework="eu-pay", out="run")
    assert not Path("run").exists()
