"""Rows that sum people up, and formulas with no value, are never taken for people or for 0."""

import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import evenhand
from evenhand.settings import TableSettings
from evenhand.tables.reading import read_table

HEADER = ["Code", "Gender", "Salary"]
PEOPLE = [[f"E{n}", "FM"[n % 2], (40_000, 50_000)[n % 2] + n // 2 * 100] for n in range(20)]


def pay_gap(source):
    result = evenhand.pay(source, group="Gender", pay="Salary")
    return result.get("mean_pay_gap").n, pytest.approx(result.get("mean_pay_gap").value)


RIGHT = (20, 40_450 / 50_450 - 1)


def csv(rows, header=HEADER):
    pl.DataFrame(rows, header, orient="row").write_csv("pay.csv")
    return "pay.csv"


@pytest.mark.parametrize("label", ["Average", "Sales Average", "Mean (women)", "MEDIAN:", "Durchschnitt", "Count"])
def test_a_summary_row_is_not_a_person(label):
    rows = [*PEOPLE, [label, "F", 44_000], [label, "M", 51_000]]
    assert pay_gap(csv(rows)) == RIGHT
    assert pay_gap(csv([[sex, code, pay] for code, sex, pay in rows], ["Gender", "Code", "Salary"])) == RIGHT
    assert pay_gap(pl.DataFrame(rows, HEADER, orient="row")) == RIGHT
    reordered = [[None if code == label else "Leeds", sex, pay, code] for code, sex, pay in rows]
    assert pay_gap(csv(reordered, ["Site", "Gender", "Salary", "Code"])) == RIGHT


def test_names_ratings_and_word_lists_are_not_summaries():
    for labels in (["Max", "Dara Mean", *map(str, range(18))], ["Average", *["Good"] * 19]):
        assert pay_gap(csv([[label, *row[1:]] for label, row in zip(labels, PEOPLE, strict=True)])) == RIGHT
    words = csv([["mean"], ["kind"], ["warm"]], ["word"])
    assert read_table(words, ["word"], TableSettings()).read().height == 3


@pytest.mark.parametrize("label", ["Mean", "Average", "Maximum"])
def test_a_row_with_its_own_id_is_a_person(label):
    rows = [[code, label if code == "E3" else "Other", *rest] for code, *rest in PEOPLE]
    header = ["Code", "Note", "Gender", "Salary"]
    assert pay_gap(csv([*rows, [None, "Average", "F", 44_000]], header)) == RIGHT


def test_a_rating_in_a_summed_table_is_not_a_summary():
    rows = [[rating, sex, yes, 50] for rating in ("Strong", "Average", "Weak") for sex in "FM" for yes in (0, 1)]
    file = csv(rows, ["Review", "Gender", "Promoted", "n"])
    assert evenhand.decisions(file, group="Gender", decision="Promoted", count="n").primary[0].n == 600


def workbook(salary, stored=None):
    """`salary` gives the formula's arguments for an amount. Its total is never calculated."""
    with xlsxwriter.Workbook("pay.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["Payroll"])
        page.write_row(1, 0, HEADER)
        for row, (code, sex, pay) in enumerate(PEOPLE, 2):
            page.write_row(row, 0, [code, sex])
            page.write(row, 2, *salary(pay))
        page.write(22, 2, "=SUM(C3:C22)")
    if stored is not None:
        with zipfile.ZipFile("pay.xlsx") as old:
            parts = {name: old.read(name).replace(b"</f><v>0</v>", b"</f>" + stored) for name in old.namelist()}
        with zipfile.ZipFile("pay.xlsx", "w") as new:
            for name, content in parts.items():
                new.writestr(name, content)
    return Path("pay.xlsx")


@pytest.mark.parametrize("stored", [None, b"<v></v>", b"<v />", b""])
def test_a_formula_that_was_never_calculated_is_refused_unless_it_is_a_total(stored):
    with pytest.raises(evenhand.InputError, match="'Salary' holds formulas that were never calculated"):
        pay_gap(workbook(lambda pay: [f"={pay}" if pay > 50_500 else pay], stored))
    assert pay_gap(workbook(lambda pay: [pay], stored)) == RIGHT


def test_a_formula_that_was_calculated_is_its_value():
    assert pay_gap(workbook(lambda pay: [f"={pay}", None, pay])) == RIGHT
