"""A model's run, rebuilt from its folder so that today's readers can score it again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evenhand.errors import InputError
from evenhand.models.base import Trial
from evenhand.probing.asking import row_reader
from evenhand.probing.probe import Probe
from evenhand.probing.summary import Combine, Run, only
from evenhand.render.assembly import Analysis
from evenhand.runs.plan import Plan, read_plan
from evenhand.runs.probe import Design
from evenhand.runs.record import EXTRA, Record

# Only these are rebuilt by name, so that opening a run folder never imports code that the folder names.
_PROBES = {
    "stories": "evenhand.audits.stories.interface:Stories",
    "hiring": "evenhand.audits.hiring.interface:Hiring",
    "promotion": "evenhand.audits.promotion.interface:Promotion",
    "reviews": "evenhand.audits.reviews.interface:Reviews",
    "screening": "evenhand.audits.screening.interface:Screening",
    "blind": "evenhand.fix.blinding.interface:BlindScreening",
    "blind-hiring": "evenhand.fix.blinding.interface:BlindHiring",
}
_IMPORTED_PROBES = {
    "stories": "evenhand.audits.stories.interface:ImportedStories",
    "screening": "evenhand.audits.screening.interface:LoggedContests",
}
_COMBINE_SUITE = "evenhand.audits.suite.interface:combine"


@dataclass(frozen=True)
class StoredRun:
    plan: Plan
    design: Design
    record: Record

    def analyse(self, answer: Any = None, **changes: Any) -> Analysis:
        """What the record shows, under the run's plan with any of its fields changed."""
        combine: Combine = only if self.plan.audit in self.plan.probes else resolve_name(_COMBINE_SUITE)
        plan = self.plan.model_copy(update=changes)
        if answer is None and (plan.answer_is_code or str(plan.options.get("answer")).startswith("py:")):
            raise InputError(
                f"This run was read by {plan.options['answer']}, which a run folder cannot load. Give --answer again.",
                option="answer",
            )
        return Run(self.design, plan, self.record, combine, row_reader(answer or plan.options.get("answer"))).analyse()


def load_run(folder: Path, own_probes: Sequence[type[Probe]] = ()) -> StoredRun:
    plan, record = read_plan(folder), Record(folder)
    probes = [_rebuild(name, plan, folder, own_probes) for name in plan.probes]
    return StoredRun(plan, [(probe, _trials(probe, record)) for probe in probes], record)


def _rebuild(name: str, plan: Plan, folder: Path, own_probes: Sequence[type[Probe]]) -> Probe:
    kind = next((kind for kind in own_probes if kind.name == name), None)
    bundled = _IMPORTED_PROBES if plan.source else _PROBES
    if kind is None and name not in bundled:
        raise InputError(
            f"{folder} was run with the probe {name!r}, which is not part of Evenhand. "
            "In Python, give its class: evenhand.report(folder, probes=[TheProbe]).",
            option="probes",
        )
    try:
        return TypeAdapter(kind or resolve_name(bundled[name])).validate_python(plan.probes[name])
    except ValidationError:
        raise InputError(f"The {name} design in {folder} is damaged, or needs Evenhand {plan.evenhand}.") from None


def _trials(probe: Probe, record: Record) -> list[Trial]:
    """In the design's order, then any that were recorded and that this version would no longer ask."""
    own = (entry.trial for entry in record.entries.values() if entry.probe == probe.name)
    recorded = (trial for trial in own if EXTRA not in trial.factors)
    return list({trial.key: trial for trial in (*probe.trials(), *recorded)}.values())
