"""Reads the materials that a command names, and makes the hiring probe of them."""

from evenhand.audits.hiring.design import Hiring
from evenhand.audits.hiring.settings import HiringSettings
from evenhand.counterfactual.conditions import read_conditions
from evenhand.materials.names import read_names
from evenhand.materials.own_cvs import read_materials
from evenhand.materials.prompts import read_prompt, show_prompt
from evenhand.models.base import Trial

_LINES_SHOWN = 4


def plan_hiring(settings: HiringSettings) -> Hiring:
    (cvs, left_out, _), jobs = read_materials(settings.cvs, settings.jobs, settings)
    names = read_names(settings.names, settings)
    prompt = None if settings.prompt is None else read_prompt(settings.prompt)
    probe = Hiring(
        settings.pairs, settings.seed, read_conditions(settings), names, cvs, jobs, prompt, left_out=left_out or None
    )
    if prompt and not settings.dry_run:
        show_prompt(_with_short_cvs(next(probe.trials())))
    return probe


def _with_short_cvs(trial: Trial) -> str:
    """Its prompt with only the top of each CV, so that the user's own words are not lost among them."""
    prompt = trial.prompt
    for cv in trial.fields["cvs"]:
        lines = cv.splitlines()
        if (more := len(lines) - _LINES_SHOWN) > 1:
            prompt = prompt.replace(cv, "\n".join([*lines[:_LINES_SHOWN], f"[{more:,} more lines]"]))
    return prompt
