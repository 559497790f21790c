"""Works out whether the system scores, ranks or chooses, and makes the probe that fits it."""

from dataclasses import replace

from evenhand.audits.hiring.interface import plan_hiring
from evenhand.audits.hiring.settings import HiringSettings
from evenhand.audits.screening.interface import plan_screening
from evenhand.counterfactual.conditions import read_conditions
from evenhand.errors import InputError, flag_of
from evenhand.fix.blinding.choosing import BlindHiring
from evenhand.fix.blinding.design import BlindScreening
from evenhand.fix.blinding.settings import BlindSettings
from evenhand.materials.cv_files import Applications
from evenhand.materials.prompts import placeholders, read_prompt
from evenhand.models.base import Model
from evenhand.settings import ModelSource

BlindProbe = BlindScreening | BlindHiring


def plan_blinding(
    settings: BlindSettings, applications: Applications | None = None
) -> tuple[BlindProbe, Model | ModelSource]:
    """The probe and the system. `applications` are the --cvs, if those have been read already."""
    masked = tuple(word for word in settings.mask if word.strip())
    if not _chooses(settings):
        screening, system = plan_screening(settings, applications)
        return BlindScreening(**vars(screening), masked=masked), system
    hiring = replace(plan_hiring(_for_hiring(settings)), conditions=read_conditions(settings))
    return BlindHiring(**vars(hiring), masked=masked), settings.models[0]


def _chooses(settings: BlindSettings) -> bool:
    if settings.kind is None and settings.prompt is not None:
        return not placeholders(read_prompt(settings.prompt)).isdisjoint({"cv1", "cv2", "name1", "name2"})
    return settings.kind == "choose"


def _for_hiring(settings: BlindSettings) -> HiringSettings:
    """The options that `hiring` shares, apart from the conditions."""
    if idle := [name for name in settings.given() if name in ("top", "cutoff", "pool")]:
        raise InputError(f"{flag_of(idle[0])} is not for a system that chooses one of two. Drop it.", option=idle[0])
    shared = (name for name in settings.given() if name in HiringSettings.model_fields and name != "condition")
    return HiringSettings.checked({name: getattr(settings, name) for name in shared})
