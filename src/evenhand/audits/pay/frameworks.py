"""The tables that the EU and the UK ask for, with the choices and warnings that go with them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evenhand.audits.decisions.interface import rule
from evenhand.audits.pay.design import Payroll
from evenhand.audits.pay.gaps import mean_gap
from evenhand.audits.pay.legal_figures import NOT_GIVEN, LegalFigures, written
from evenhand.audits.pay.settings import PayFramework
from evenhand.errors import InputError
from evenhand.render.wording import listing
from evenhand.tables.factors import Factor
from evenhand.views import Cell, Table

_FIGURE, _THRESHOLD, _REACHES, _TOO_FEW = "Per cent", "Differs by 5% or more", "Yes", "Too few to say"
_OTHER_SPAN = 5
"""A typical bonus this many times the pay is for a year, where the pay is for a month or an hour."""
_MOST_HOURLY = 1000


@dataclass(frozen=True)
class Filing:
    """What one framework asks for. A float in a table is a percentage, rounded as the law has it."""

    framework: PayFramework
    tables: list[Table]
    choices: list[str]
    """What the law leaves open, and how it was settled."""
    summary: str
    warnings: list[str]


def filings(payroll: Payroll) -> list[Filing]:
    if not payroll.settings.frameworks:
        return []
    if payroll.holds_averages:
        raise InputError(
            f"{payroll.settings.pay!r} holds averages, and the legal medians and quartiles need each person's pay. "
            "Export a row for each person, or drop --framework.",
            option="framework",
        )
    sexes = LegalFigures(payroll, _women_against_men(payroll))
    return [
        _european(sexes) if name == "eu-pay" else _british(replace(sexes, as_paid=True))
        for name in payroll.settings.frameworks
    ]


def _women_against_men(payroll: Payroll) -> Factor:
    people, sex = payroll.people, payroll.people.sex
    if sex is None or sex.level_of("female") is None or (men := sex.level_of("male")) is None:
        raise InputError("--framework compares women with men. Give a --group column that has both.", option="group")
    if (periods := people.periods) and periods.size > 1:
        raise InputError(
            f"The legal figures are for one period, and {periods.name!r} has {periods.size}. In place of --period, "
            f'choose its rows, as in --where "{periods.name}={periods.label(periods.size - 1)}".',
            option="where",
        )
    if sex.columns in people.set_aside:
        raise InputError(
            "The legal figures count everyone, and so would give away the pay of a small group in another column. "
            f"Run --framework with --group {sex.name} alone.",
            option="group",
        )
    return replace(sex, reference=men)


def _choices(sexes: LegalFigures, framework: PayFramework) -> list[str]:
    payroll, people = sexes.payroll, sexes.payroll.people
    settings, texts = payroll.settings, rule(framework)["choices"]
    women, men = (cell.n for cell in sexes.basic.pair(sexes.place(0)))
    others = people.count(~np.isin(sexes.factor.codes, [sexes.place(0).level, sexes.factor.reference]))
    unpaid = sum(cell.missing for cell in sexes.basic.pair(sexes.place(0)))
    choices = [
        f"The pay figures are of {women:,} women and {men:,} men. They leave out {others:,} people of another or "
        f"an unrecorded sex, and {unpaid:,} who were on leave or whose pay could not be used.",
        texts["sign"],
        texts["fte" if settings.fte else "hours" if settings.hours else "unscaled"],
        texts["ties"],
        f"A figure about fewer than {settings.min_cell} people is withheld, with any from which it would follow.",
    ]
    if sexes.has_bonus:
        choices.append(texts["scaled_bonus" if payroll.is_bonus_scaled and not sexes.as_paid else "bonus"])
    else:
        choices.append(f"No variable pay was given, so every figure is of {settings.pay} alone.")
    example = ["This is a synthetic example: no row is a real person."] if settings.example else []
    return [*example, *choices, *people.table.omissions()]


def _lacking_bonuses(sexes: LegalFigures, framework: PayFramework) -> Iterator[str]:
    if not sexes.has_bonus:
        yield f"For {framework}, the figures on bonuses are still to be supplied. Give their column with --bonus."


def _british(sexes: LegalFigures) -> Filing:
    women, men = sexes.bonus_shares()
    rows: list[list[Cell]] = [
        ["Mean gap in hourly pay", sexes.gap(sexes.basic)],
        ["Median gap in hourly pay", sexes.gap(sexes.basic, of_medians=True)],
        ["Mean gap in bonus pay", sexes.variable_gap()],
        ["Median gap in bonus pay", sexes.variable_gap(of_medians=True)],
        ["Women who were paid a bonus", women],
        ["Men who were paid a bonus", men],
    ]
    tables = [
        Table(title="The gaps", columns=["Figure", _FIGURE], rows=rows),
        sexes.quartiles(sexes.basic, "Quartiles of hourly pay"),
    ]
    summary = _summary("the UK's", rows[0][1], rows[1][1])
    warnings = [*_not_by_the_hour(sexes.payroll), *_lacking_bonuses(sexes, "uk-pay")]
    return Filing("uk-pay", tables, _choices(sexes, "uk-pay"), summary, warnings)


def _not_by_the_hour(payroll: Payroll) -> Iterator[str]:
    if not payroll.settings.hours and np.nanmedian(payroll.earnings.pay) > _MOST_HOURLY:
        yield (
            f"The UK's figures are of hourly pay, and {payroll.settings.pay} is not by the hour. They hold only if it "
            "is for the same hours for everyone. Otherwise give --hours."
        )


def _european(sexes: LegalFigures) -> Filing:
    _refuse_other_span(sexes.payroll)
    women, men = sexes.bonus_shares()
    rows: list[list[Cell]] = [
        ["(a) Mean pay gap", sexes.total_gap()],
        ["(b) Mean gap in variable pay", sexes.variable_gap()],
        ["(c) Median pay gap", sexes.gap(sexes.total, of_medians=True)],
        ["(d) Median gap in variable pay", sexes.variable_gap(of_medians=True)],
        ["(e) Women who get variable pay", women],
        ["(e) Men who get variable pay", men],
    ]
    if sexes.has_bonus:
        rows.append(["Mean gap in basic pay alone", sexes.gap(sexes.basic)])
        rows.append(["Median gap in basic pay alone", sexes.gap(sexes.basic, of_medians=True)])
    tables = [
        Table(title="Article 9(1), (a) to (e)", columns=["Indicator", _FIGURE], rows=rows),
        sexes.quartiles(sexes.total, "(f) Quartile pay bands"),
    ]
    warnings = list(_lacking_bonuses(sexes, "eu-pay"))
    if strata := sexes.payroll.people.strata:
        tables.append(_categories(replace(sexes, parts=strata)))
        warnings += _article_10(tables[-1])
    else:
        tables.append(Table(title="(g) Categories of workers", columns=["Category"], rows=[[NOT_GIVEN]]))
        warnings.append(
            "For eu-pay, indicator (g) and Article 10 need the categories of workers. Give them as --within."
        )
    return Filing("eu-pay", tables, _choices(sexes, "eu-pay"), _summary("the EU's", rows[0][1], rows[2][1]), warnings)


def _refuse_other_span(payroll: Payroll) -> None:
    earnings, settings = payroll.earnings, payroll.settings
    if earnings.bonus is None or not (both := (earnings.bonus > 0) & (earnings.paid > 0)).any():
        return
    if np.median(earnings.bonus[both] / earnings.paid[both]) > _OTHER_SPAN:
        raise InputError(
            f"For eu-pay, {settings.bonus!r} is added to {settings.pay!r}, but is many times as large. Give both for "
            "the same year, with --fte or --hours.",
            option="pay",
        )


def _categories(sexes: LegalFigures) -> Table:
    parts, least = sexes.parts, sexes.payroll.settings.min_cell
    assert parts
    threshold, rows = float(rule("eu-pay")["threshold"]), list[list[Cell]]()
    heads = sexes.payroll.people.census(sexes.basic.values).by_part(sexes.factor, parts).round().astype(int)
    for part in np.flatnonzero(heads.sum(axis=0)).tolist():
        counts = heads[[sexes.place(part).level, sexes.factor.reference], part].tolist()
        gaps: list[Cell] = [sexes.gap(sexes.basic, part), sexes.variable_gap(part), sexes.total_gap(part)]
        if not all(counts):
            gaps, reading = [None] * 3, "One sex only"
        elif min(counts) < least:
            reading = _TOO_FEW
        else:
            size = abs(mean_gap(sexes.total, sexes.place(part)).value)
            reading = _REACHES if round(size, 9) >= threshold else "No"
        rows.append([parts.label(part), *counts, *gaps, reading])
    return Table(
        title="(g) Categories of workers",
        caption="Each gap is in mean pay, in per cent. Article 10's 5% is applied to both kinds of pay together, "
        "in either direction, before rounding.",
        columns=[parts.name, "Women", "Men", "Basic pay", "Variable pay", "Both", _THRESHOLD],
        rows=rows,
    )


def _article_10(categories: Table) -> Iterator[str]:
    reached, unknown = ([str(row[0]) for row in categories.rows if row[-1] == said] for said in (_REACHES, _TOO_FEW))
    if reached:
        yield (
            f"Mean pay differs by Article 10's 5% or more in {len(reached):,} of {len(categories.rows):,} categories: "
            f"{listing(reached, 10)}. The directive names no test of chance. Such a difference calls for a joint pay "
            "assessment unless it is justified by neutral criteria or remedied within six months."
        )
    elif any(row[-1] == "No" for row in categories.rows):
        yield "No category that is large enough to show reaches Article 10's 5%."
    if unknown:
        yield (
            f"Article 10 also covers the categories that are too small to show ({listing(unknown)}). To check them, "
            "run a private copy with --min-cell 1."
        )


def _summary(law: str, mean: Cell, median: Cell) -> str:
    said = [str(written(gap)).lower() for gap in (mean, median)]
    return (
        f"By {law} definitions, in which a positive gap means that women are paid less, the mean pay gap is {said[0]} "
        f"and the median {said[1]}."
    )
