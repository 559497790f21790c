"""Where every row of the payroll went, and what was assumed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evenhand.audits.decisions.interface import reading_table
from evenhand.audits.pay.design import Payroll
from evenhand.audits.pay.earnings import ABSURD, TOO_HIGH, TOO_LOW, UNUSUAL
from evenhand.estimates import Estimate, Estimates
from evenhand.render.assembly import Description, Part, caution
from evenhand.render.wording import INTERVAL, listing, number
from evenhand.tables.factors import Factor
from evenhand.tables.persons import assumed_person
from evenhand.views import Cell, Notes, Table


def accounting_part(payroll: Payroll) -> Part:
    people = payroll.people
    total = people.count(np.ones(people.row_count, dtype=bool))
    left_out = {reason: count for reason, rows in payroll.earnings.left_out.items() if (count := people.count(rows))}
    estimates = [
        Estimate(metric="left_out_count", where={"status": reason}, value=count, n=total, unit="count")
        for reason, count in left_out.items()
    ]
    estimates += [
        Estimate(metric="unknown_count", where={"column": each.name}, value=people.unknown(each), n=total, unit="count")
        for each in people.group_columns
    ]

    def describe(_: Estimates) -> Description:
        for sentences in (_left_out(payroll, left_out, total), _assumptions(payroll), people.table.omissions()):
            yield from map(caution, sentences)
        # How many cells of bonus are filled would tell whether a small group got any.
        readings = [[*row[:-1], None] if row[1] == "bonus" else row for row in people.readings]
        reading = reading_table(replace(people, readings=readings))
        yield _ledger(payroll, left_out, total, reading.section)
        yield reading
        yield Notes(title="Method", section="What these figures can and cannot show", paragraphs=_method(payroll))

    return Part(estimates, describe)


def threats_part(payroll: Payroll) -> Part:
    """What may make every figure wrong, and so is said before any of them."""
    return Part(describe=lambda _: [caution(text, urgent=True) for text in _threats(payroll)])


def _threats(payroll: Payroll) -> Iterator[str]:
    settings = payroll.settings
    if payroll.earnings.seems_scaled_twice:
        yield (
            f"{settings.pay} seems to be for full time or for an hour already. If so, dividing it by {settings.time} "
            "overstates part-timers' pay: run again without that flag."
        )
    if payroll.short_of_rows:
        yield (
            f"{payroll.short_of_rows:,} people have fewer rows than most, so their pay adds up to less. If the rows "
            "are months, run again with --rows average, or with --fte or --hours."
        )
    elif payroll.unused_time:
        yield (
            f"The file has a column {payroll.unused_time.name!r}, but pay was not scaled by it. If {settings.pay} is "
            "what part-timers actually get, run again with --fte or --hours."
        )
    if payroll.holds_averages or (settings.count and _has_one_amount_a_cell(payroll)):
        yield (
            f"Everyone in a row is taken to get exactly its {settings.pay}. If that is an average, the mean gap holds, "
            "but medians and quartiles do not, and every interval is too narrow."
        )


def _has_one_amount_a_cell(payroll: Payroll) -> bool:
    """Whether each group has an amount of its own in each category, as averages do and a pay scale does not."""
    people, is_paid = payroll.people, ~np.isnan(payroll.earnings.paid)
    factors = filter(None, [*people.group_columns, people.strata, people.periods, *people.control_steps.values()])
    cells = np.array([factor.codes[is_paid] for factor in factors])
    return bool(np.unique(cells, axis=1).shape[1] == len(np.unique(payroll.earnings.paid[is_paid])) == is_paid.sum())


def _left_out(payroll: Payroll, left_out: dict[str, int], total: int) -> Iterator[str]:
    people, earnings, pay = payroll.people, payroll.earnings, payroll.settings.pay
    reasons = [f"{count:,} with {reason}" for reason, count in left_out.items()]
    reasons += [f"{count:,} with unknown {f.name}" for f in people.group_columns if (count := people.unknown(f))]
    if reasons:
        keep = f' To keep an extreme amount that is real, add --label "{pay}:AMOUNT=AMOUNT".'
        is_absurd = TOO_LOW in left_out or TOO_HIGH in left_out
        yield f"Of {total:,} records, the pay gaps leave out {listing(reasons, 9)}.{keep if is_absurd else ''}"
    if unusual := people.count(earnings.unusual):
        yield f"Pay that is {UNUSUAL} times above or below the median was kept, for {unusual:,}. Check it for slips."
    bonus = np.zeros(0) if earnings.bonus is None else earnings.bonus
    if bonus.any() and (huge := people.count(bonus > ABSURD * np.median(bonus[bonus > 0]))):
        yield f"A bonus over {ABSURD} times the median one was kept, for {huge:,}. Check it for slips."
    if negative := people.count(earnings.clawed_back):
        yield f"A negative bonus counts as none, for {negative:,}."
    held = {**people.controls, **{each.name: each for each in (people.strata, people.periods) if each}}
    blanks = {name: each.codes < 0 if isinstance(each, Factor) else np.isnan(each) for name, each in held.items()}
    if lacking := [f"{people.count(rows):,} with no {name}" for name, rows in blanks.items() if rows.any()]:
        yield f"The like-with-like comparisons leave out {listing(lacking)}."
    hidden = [
        f"“{factor.label(level)}”"
        for factor in people.groupings
        for level, cell in enumerate(people.cells(factor, earnings.pay))
        if cell.n and not people.enough(cell)
    ]
    if hidden:
        yield (
            f"Groups of fewer than {people.settings.min_cell} people are withheld, with any that would give theirs "
            f"away: {listing(hidden, 5)}."
        )
    if aside := [f"{count} by {' × '.join(columns)}" for columns, count in people.set_aside.items()]:
        yield f"For the same reason, those few people are left out of the other comparisons: {listing(aside)}."


def _assumptions(payroll: Payroll) -> Iterator[str]:
    people, settings = payroll.people, payroll.settings
    if people.person_column and not settings.person:
        yield assumed_person(people.person_column)
    if payroll.joined_rows and settings.rows is None:
        yield (
            f"{payroll.joined_rows:,} rows repeat a person, and were averaged with that person's others. If they are "
            "several jobs or items of pay, run again with --rows. If they are of different years, give --period."
        )


def _ledger(payroll: Payroll, left_out: dict[str, int], total: int, section: str) -> Table:
    people = payroll.people
    rows: list[list[Cell]] = [["Records", total + payroll.joined_rows]]
    rows += [["Joined to another row of the same person", payroll.joined_rows]] if payroll.joined_rows else []
    rows += [[f"Left out: {reason}", count] for reason, count in left_out.items()]
    is_paid = ~np.isnan(payroll.earnings.pay)
    rows += [[f"Left out: no {payroll.main.name}", people.count(is_paid & (payroll.main.codes < 0))]]
    rows += [[f"With pay and {payroll.main.name}", people.count(is_paid & (payroll.main.codes >= 0))]]
    caption = "The table is summed, so these are counts of people." if payroll.settings.count else ""
    return Table(title="Where every row went", section=section, caption=caption, columns=["Rows", "Count"], rows=rows)


def _method(payroll: Payroll) -> list[str]:
    return [
        "A pay gap is a fact about a payroll. It does not by itself show what caused it, or that a law was broken.",
        f"A gap is cleared only if its whole {INTERVAL} lies within {number(payroll.margin.high, 'share')} of zero, "
        "and no category or period shows one. An interval says how far chance in who was hired and how each was paid "
        "could move the figure. What is neither shown nor cleared is inconclusive, which is not the same as fair.",
        "The adjusted gap comes from least squares of log pay on the groups, the categories and the controls. A number "
        "enters as it is given, so give its square as another control if its effect bends. The model leaves out "
        "whatever bias is in the grades and controls, and cannot allow for what is not in the file.",
        "The raw and the adjusted gap are corrected together for multiple tests (Holm), along with the clearest "
        "category, period, median and bonus, which join the verdict only if they may be a gap.",
    ]
