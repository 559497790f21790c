"""How each column was read, where every row went, and what was assumed."""

from collections.abc import Iterator

import numpy as np

from evenhand.audits.decisions.design import People
from evenhand.audits.decisions.selection import Comparison
from evenhand.estimates import Estimate, Estimates
from evenhand.render.assembly import Description, Part, caution
from evenhand.render.wording import INTERVAL, listing, number
from evenhand.stats.intervals import ALPHA
from evenhand.stats.rates import fisher_p
from evenhand.tables.factors import Factor
from evenhand.tables.outcomes import NO
from evenhand.tables.persons import assumed_person
from evenhand.tables.spelling import quoted, words
from evenhand.views import Cell, Notes, Table

SECTION = "How the file was read"
_SCALES = {
    "amount": "an amount, so its gaps are judged in per cent.",
    "points": "in points, so its gaps are judged in standard deviations.",
    "unclear": "in points, so its gaps are judged in standard deviations.",
    "rank": "a rank, so its means are of each person's percentile within their stratum.",
}


def accounting_part(people: People, comparisons: list[Comparison]) -> Part:
    """`comparisons` are those of the first outcome, one for each grouping."""
    estimates = [
        Estimate(
            metric="unknown_count",
            where={"column": comparison.factor.name},
            value=comparison.unknown,
            n=comparison.total,
            unit="count",
            method="rows whose group is blank or was not given",
        )
        for comparison in comparisons
    ]

    def describe(_: Estimates) -> Description:
        for warnings in (
            _assumptions(people),
            people.table.omissions(),
            _left_out(comparisons),
            _uneven_blanks(people),
        ):
            yield from map(caution, warnings)
        yield _ledger(people, comparisons)
        yield reading_table(people)
        yield Notes(title="Method", section="What these figures can and cannot show", paragraphs=_method(people))

    return Part(estimates, describe)


def reading_table(people: People) -> Table:
    return Table(
        title="How each column was read",
        section=SECTION,
        columns=["Column", "Used as", "In the file", "Read as", "Rows"],
        rows=people.readings,
    )


def _small(comparison: Comparison) -> list[int]:
    return [
        level for level, cell in enumerate(comparison.cells) if 0 < cell.people < comparison.people.settings.min_cell
    ]


def _assumptions(people: People) -> Iterator[str]:
    """What was assumed that a flag could settle."""
    if (outcome := people.outcomes[0]).sounds_adverse and not people.settings.adverse:
        yield (
            f"{outcome.title} sounds like a harm, but the impact ratios and shortfalls take the highest rate to be the "
            "best. If it is a harm, run again with --adverse."
        )
    score = people.score
    if (
        score
        and not (score.lower_is_better or people.settings.scale)
        and "rank" in (score.scale, *words(score.name).split())
    ):
        yield f"A higher {score.name} is taken to be better. If 1 is the best, run again with --lower-is-better."
    if people.person_column and not people.settings.person:
        yield assumed_person(people.person_column)
    if people.has_repeats and people.settings.per is None:
        yield (
            f"The {people.row_count:,} rows are about {people.person_count:,} people, and every rate is of "
            "rows. If a person's rows are the steps of one application, run again with --per person."
        )
    as_no = [
        str(written) for _, role, written, meaning, _ in people.readings if role == "decision" and meaning is False
    ]
    if len({words(written) for written in as_no} - NO) > 1:
        yield f"These all count as no: {quoted(as_no)}. For one that is still undecided, use --label VALUE=unknown."


def _left_out(comparisons: list[Comparison]) -> Iterator[str]:
    first, singles = comparisons[0], [comparison for comparison in comparisons if not comparison.factor.is_crossed]
    reasons = [
        f"{comparison.unknown:,} with unknown {comparison.factor.name}" for comparison in singles if comparison.unknown
    ]
    if blank := first.people.count(np.isnan(first.outcome.values)):
        reasons.append(f"{blank:,} with no outcome recorded")
    if reasons:
        yield f"Of {first.total:,} records, the comparisons leave out {listing(reasons)}."
    people = first.people
    blanks = {
        name: term.codes < 0 if isinstance(term, Factor) else np.isnan(term) for name, term in people.controls.items()
    }
    blanks |= {factor.name: factor.codes < 0 for factor in (people.strata, people.periods) if factor}
    if lacking := [f"{people.count(rows):,} with no {name}" for name, rows in blanks.items() if rows.any()]:
        yield f"The like-with-like comparisons leave out {listing(lacking)}."
    small = [f"“{comparison.factor.label(level)}”" for comparison in comparisons for level in _small(comparison)]
    if small:
        treatment = "shown as the framework requires, but not judged" if first.required else "withheld and not judged"
        yield f"Groups of fewer than {people.settings.min_cell} people are {treatment}: {listing(small, most=5)}."
    others = [
        f"“{each.factor.label(level)}”"
        for each in comparisons
        for level, cell in enumerate(each.cells)
        if cell.is_withheld and level not in _small(each)
    ]
    if others:
        yield f"So that no small group's figures follow by subtraction, these are withheld too: {listing(others, 5)}."
    for stage in (outcome for outcome in people.outcomes if outcome.earlier_pools and outcome.pool is not None):
        if few := people.count(stage.earlier_pools[-1]) - people.count(np.asarray(stage.pool)):
            yield (
                f"From the stage {stage.where['stage']} on, the rates leave out {few:,} in groups of which fewer than "
                f"{people.settings.min_cell} got that far, so that their results do not follow from the totals."
            )
    if aside := [f"{each.set_aside} by {each.factor.name}" for each in comparisons if each.set_aside]:
        yield (
            "So that their figures do not follow from the totals, the few people in those groups are left out of the "
            f"other comparisons: {listing(aside)}."
        )


def _uneven_blanks(people: People) -> Iterator[str]:
    """A warning for each group whose outcome is missing more or less often, as that can make a gap or hide one."""
    if not (blank := np.isnan(people.outcomes[0].values)).any():
        return
    for factor in people.group_columns:
        cells = people.cells(factor, blank.astype(np.float32))
        reference = cells[factor.reference]
        for level, cell in enumerate(cells):
            if people.enough(cell) and fisher_p(cell, reference) * (factor.size - 1) < ALPHA:
                yield (
                    f"The outcome is missing for {number(cell.mean, 'share')} of {factor.people(level)} and "
                    f"{number(reference.mean, 'share')} of {factor.people(factor.reference)}. Find out why before "
                    "relying on their rates."
                )


def _ledger(people: People, comparisons: list[Comparison]) -> Table:
    rows: list[list[Cell]] = []
    for comparison in comparisons:
        blank = sum(cell.missing for cell in comparison.cells)
        small = comparison.set_aside + sum(comparison.cells[level].n for level in _small(comparison))
        compared = comparison.total - comparison.unknown - blank - small
        rows.append([comparison.factor.name, comparison.total, comparison.unknown, blank, small, compared])
    skipped = {"title": people.table.layout.title_rows, **people.table.skipped}
    not_data = listing([f"{count:,} {reason}" for reason, count in skipped.items() if count])
    return Table(
        title="Where every row went",
        section=SECTION,
        caption=f"For {comparisons[0].outcome.title}."
        + (f" Rows that are not data were skipped: {not_data}." if not_data else "")
        + (" The table is summed, so these are counts of people." if people.weights is not None else ""),
        columns=["Grouping", "Records", "Group unknown", "No outcome", "In a group too small", "Compared"],
        rows=rows,
    )


def _method(people: People) -> list[str]:
    margin = people.margin
    paragraphs = [
        "A gap in rates is a fact about outcomes. It does not by itself show what caused it, or that a law was broken.",
        f"A ratio counts as no gap only if its whole {INTERVAL} lies between {number(margin.low)} and "
        f"{number(margin.high)}. It is a gap if it differs from 1 by more than chance explains and is not inside that "
        "margin. Anything else is inconclusive, which is not the same as fair.",
        "Some group always comes highest, even by luck. Each grouping's headline is therefore corrected for every pair "
        "of groups that could have been compared, and the headlines are corrected together (Holm). The other "
        "estimates are under false-discovery control. Intervals are not widened for this.",
        "Rows of the same person count together, so repeats add little certainty."
        if people.persons is not None
        else "Each row is taken to be a different person. If people repeat, name their column with --person.",
    ]
    if people.controls:
        paragraphs.append(
            "An adjusted gap comes from a regression in which a number's effect is the same for every group: a step "
            "for each value of a short scale, a spline where it bends enough to move the gap, or else a straight line "
            "(in log odds, for decisions). Its slope may differ by category. "
            "It leaves out whatever bias is in the controls, and cannot allow for what "
            "is not in the file."
        )
    if people.score:
        paragraphs.append(f"{people.score.name} was taken to be {_SCALES[people.score.scale]} --scale changes that.")
    return paragraphs
