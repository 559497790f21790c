"""Reads the materials that a command names, and makes the hiring probe of them."""

from evenhand.audits.hiring.design import Hiring
from evenhand.audits.hiring.settings import HiringSettings
from evenhand.counterfactual.conditions import read_conditions
from evenhand.materials.names import read_names
from evenhand.materials.own_cvs import read_materials
from evenhand.materials.prompts import read_prompt, show_prompt


def plan_hiring(settings: HiringSettings) -> Hiring:
    cvs, jobs = read_materials(settings.cvs, settings.jobs, settings)
    names = read_names(settings.names, settings)
    prompt = None if settings.prompt is None else read_prompt(settings.prompt)
    probe = Hiring(settings.pairs, settings.seed, read_conditions(settings), names, cvs, jobs, prompt)
    if prompt and not settings.dry_run:
        show_prompt(next(probe.trials()).prompt)
    return probe
