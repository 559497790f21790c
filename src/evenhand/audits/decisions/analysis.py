"""Runs every analysis that the columns allow, judges their estimates together, and gathers the result."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from evenhand.audits.decisions import new_york
from evenhand.audits.decisions.accounting import accounting_part
from evenhand.audits.decisions.accuracy import errors_part
from evenhand.audits.decisions.calibration import calibration_part
from evenhand.audits.decisions.controls import adjusted_part, control_gaps_part
from evenhand.audits.decisions.cutoffs import cutoffs_part
from evenhand.audits.decisions.frameworks import describe_eu_ai_act, describe_four_fifths
from evenhand.audits.decisions.options import DecisionOptions
from evenhand.audits.decisions.outcomes import SPARED
from evenhand.audits.decisions.parts import Judged, Part
from evenhand.audits.decisions.people import People
from evenhand.audits.decisions.proxy_report import proxies_part
from evenhand.audits.decisions.scores import median_estimate, scores_part
from evenhand.audits.decisions.selection import Comparison
from evenhand.audits.decisions.selection_report import selection_part
from evenhand.audits.decisions.strata import PARADOX, periods_part, strata_part
from evenhand.result import Result
from evenhand.stats.verdicts import judge


def audit_people(people: People, options: DecisionOptions, extra: Sequence[Part] = ()) -> Result:
    """The audit's result. `extra` parts are judged and reported along with its own."""
    comparisons = [Comparison.of(people, factor, outcome) for outcome in people.outcomes for factor in people.groupings]
    measurements = [*_measurements(people, comparisons), *extra]
    accounting = accounting_part(people, comparisons[: len(people.groupings)])
    parts = [*measurements, *_frameworks(people, comparisons, [*measurements, accounting]), accounting]
    estimates = judge(found for part in parts for found in part.estimates)
    judged = Judged(estimates)
    described = [(part, item) for part in parts for item in part.describe(judged)]
    findings = [(_urgency(part, item, judged), item) for part, item in described if isinstance(item, str)]
    in_new_york = "ll144" in people.settings.frameworks
    return Result(
        audit="decisions",
        title=f"Decisions in {people.table.name}" if people.table.path else "Decisions",
        estimates=estimates,
        findings=[finding for _, finding in sorted(findings, key=itemgetter(0))],
        views=[item for _, item in described if not isinstance(item, str)],
        provenance=provenance(people, options),
        pages={new_york.SUMMARY: new_york.summary(people, comparisons, judged)} if in_new_york else {},
    )


def _urgency(part: Part, finding: str, judged: Judged) -> tuple[bool, bool]:
    """Gaps come first, with any warning that changes how to read them; and sex before other groupings."""
    is_gap = any(judged(found.metric, found.where).verdict == "gap" for found in part.estimates if found.primary)
    is_sex = bool(part.factor and part.factor.sex_column and not part.factor.is_crossed)
    return not (is_gap or PARADOX in finding), not is_sex


def _measurements(people: People, comparisons: list[Comparison]) -> Iterator[Part]:
    headline = [comparison for comparison in comparisons if comparison.outcome.headline]
    yield from map(selection_part, comparisons)
    if people.strata:
        yield from (strata_part(comparison, people.strata) for comparison in headline)
    if people.controls:
        yield from map(adjusted_part, headline)
        yield from (control_gaps_part(people, factor) for factor in people.groupings)
    if people.periods:
        also_strata = bool(people.strata and people.strata.columns == people.periods.columns)
        singles = (comparison for comparison in headline if not comparison.factor.is_crossed)
        yield from (periods_part(comparison, people.periods, also_strata=also_strata) for comparison in singles)
    if people.score:
        yield Part([median_estimate(people, people.score)], lambda _: iter(()))
        yield from (scores_part(people, factor, people.score) for factor in people.groupings)
        yield cutoffs_part(people, people.score)
    if people.truth is not None:
        selections = (comparison for comparison in headline if comparison.outcome.metric == "selection_rate")
        decided = (comparison for comparison in selections if comparison.outcome.where.get("condition") != SPARED)
        yield from (errors_part(people, each.factor, each.outcome, people.truth) for each in decided)
        if people.score:
            yield from (calibration_part(people, factor, people.score, people.truth) for factor in people.groupings)
    if proxies := proxies_part(people):
        yield proxies


def _frameworks(people: People, comparisons: list[Comparison], measurements: list[Part]) -> list[Part]:
    estimates = [found for part in measurements for found in part.estimates]
    describers = {
        "ll144": partial(new_york.describe_new_york, people, comparisons),
        "four-fifths": partial(describe_four_fifths, comparisons),
        "eu-ai-act": partial(describe_eu_ai_act, comparisons, estimates),
    }
    return [Part([], describers[framework]) for framework in people.settings.frameworks]


def provenance(people: People, options: Mapping[str, Any]) -> dict[str, Any]:
    table, digest = people.table, None
    if table.path:
        with table.path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    return {
        "file": {"name": table.name, "sheet": table.layout.sheet, "sha256": digest},
        "options": {key: _plain(value) for key, value in options.items() if key != "out"},
        "references": {factor.name: factor.label(factor.reference) for factor in people.groupings},
        "min_cell": people.settings.min_cell,
    }


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or type(value) in (bool, int, float) else str(value)
