from typing import TYPE_CHECKING

from evenhand.commands import variadic_command
from evenhand.fix.blinding.settings import BlindSettings
from evenhand.folder import RunFolder

if TYPE_CHECKING:
    from evenhand.render.assembly import Analysis


@variadic_command(BlindSettings)
def blind(settings: BlindSettings, folder: RunFolder) -> "Analysis":
    """Hide names and other signs of gender from a system that screens CVs, and measure what is left and its cost.

    It may score or rank, as in `screening`, or with --kind choose pick one of two, as in `hiring`. Writes a Python
    wrapper for the system, and a blinded copy of each of your CVs.

    Example: evenhand fix blind py:ranker:score --cvs applications/ --jobs jobs.csv --out blinded
    """
    from dataclasses import replace

    from evenhand.fix.blinding.artefacts import COPIES, WRAPPER, save_artefacts
    from evenhand.fix.blinding.leakage import measure_own_cvs
    from evenhand.fix.blinding.planning import plan_blinding
    from evenhand.materials.cv_files import read_applications
    from evenhand.probing.asking import run_probes

    folder.check(WRAPPER, *([] if settings.cvs is None else [COPIES]))
    applications = None if settings.cvs is None else read_applications(settings.cvs, settings)
    probe, system = plan_blinding(settings, applications)
    leakage = measure_own_cvs(applications, probe.masked, settings)
    is_named = isinstance(settings.models[0], str)
    if not (is_named or settings.dry_run):
        folder.default_to()
    analysis = run_probes([probe], [system], settings, folder, is_named=is_named)
    if settings.dry_run:
        return analysis
    saved, paths = save_artefacts(probe, applications, settings, folder)
    return replace(analysis.beside([leakage, saved]), provenance={**analysis.provenance, **paths})
