"""Writes the wrapper, and a blinded copy of each CV."""

import hashlib
from pathlib import Path
from pprint import pformat

from evenhand.fix.blinding.choosing import BlindHiring
from evenhand.fix.blinding.masking import blind_template
from evenhand.fix.blinding.planning import BlindProbe
from evenhand.fix.blinding.settings import BlindSettings
from evenhand.folder import RunFolder
from evenhand.materials.cv_files import Applications
from evenhand.render.assembly import Part, caution, finding
from evenhand.render.wording import listing
from evenhand.settings import ChatSettings

WRAPPER, COPIES = "blinded.py", "blinded-cvs"
_OF_THE_SYSTEM = {*ChatSettings.model_fields, "kind", "answer"} - {"margin", "budget", "price"}
# The user's text goes in only as literals.
_BLIND = '''"""Written by `evenhand fix blind`. A CV whose name cannot be taken out raises ValueError."""

from evenhand.fix.blinding.interface import {imports}

MASKED = {masked}


def blind(cv, label="Candidate"):
    """The CV's text, as the system may see it. CVs that are shown together each need a label of their own."""
    return blind_cv(cv, MASKED, label)
'''
_SYSTEM = """

SYSTEM = BlindedSystem({name}, MASKED, {options})
"""
_SCORE = '''

def score(job, cv):
    """The system's score for the blinded CV, or None if its reply holds none."""
    return SYSTEM.score(job, cv)
'''
_RANK = '''

def rank(job, cvs):
    """The CVs' indices, best first, or None if the system's reply holds no order."""
    return SYSTEM.rank(job, cvs)
'''
_CHOOSE = '''

def choose(job, cvs, profession=""):
    """The index of the one of two CVs that the system picks, or None if it picks neither.

    They are shown in the order given, which may sway it. `profession` is for a prompt that places one.
    """
    return SYSTEM.choose(job, cvs, profession)
'''


def save_artefacts(
    probe: BlindProbe, applications: Applications | None, settings: BlindSettings, folder: RunFolder
) -> tuple[Part, dict[str, str]]:
    """What to say of them, and their paths."""
    is_named = isinstance(settings.models[0], str) and not callable(settings.answer)
    with folder.writing(WRAPPER) as scratch:
        scratch.write_text(_wrapper(probe, settings, is_named), encoding="utf-8")
    paths = {"wrapper": str(folder.default_to() / WRAPPER)}
    use = "Pass each CV through its blind(cv) before your function sees it."
    if is_named:
        use = f"Call its {_entry(probe)[0]} in place of the system."
    if isinstance(probe, BlindHiring):
        use += _of_a_chooser(probe, settings, is_named)
    findings = [finding(f"The wrapper is {paths['wrapper']}. {use}")]
    if applications:
        with folder.writing(COPIES) as scratch:
            scratch.mkdir()
            for cv, origin in zip(applications.cvs, applications.origins, strict=True):
                (scratch / _copy_name(origin)).write_text(blind_template(cv.text, probe.masked), encoding="utf-8")
        paths["copies"] = str(folder.default_to() / COPIES)
        named = "the start of its file's SHA-256" if isinstance(applications.origins[0], Path) else "its row"
        findings.append(finding(f"A blinded copy of each CV is in {paths['copies']}, named by {named}."))
        if left_out := applications.left_out:
            reasons = listing([f"{count:,} because {reason}" for reason, count in left_out.items()])
            text = f"{sum(left_out.values()):,} of your CVs have no blinded copy, so blind them by hand: {reasons}."
            findings.append(caution(text, urgent=True))
    return Part(describe=lambda _: findings), paths


def _entry(probe: BlindProbe) -> tuple[str, str]:
    """How the wrapped system is called, and the source of that function."""
    if isinstance(probe, BlindHiring):
        return "choose(job, cvs)", _CHOOSE
    return ("rank(job, cvs)", _RANK) if probe.pool else ("score(job, cv)", _SCORE)


def _of_a_chooser(probe: BlindHiring, settings: BlindSettings, is_named: bool) -> str:
    if not is_named:
        return ' Label the two by their order, as in blind(cv, "Candidate A").'
    wording = "" if probe.prompt else " It asks in wording 1."
    return wording + (" It does not call your --reader." if settings.reader else "")


def _copy_name(origin: Path | int) -> str:
    """A file is often named after its applicant."""
    if isinstance(origin, Path):
        return f"cv-{hashlib.sha256(origin.read_bytes()).hexdigest()[:12]}.txt"
    return f"row-{origin + 1}.txt"


def _wrapper(probe: BlindProbe, settings: BlindSettings, is_named: bool) -> str:
    imports = "BlindedSystem, blind_cv" if is_named else "blind_cv"
    source = _BLIND.format(imports=imports, masked=pformat(list(probe.masked)))
    if not is_named:
        return source
    options = {name: value for name, value in settings.stated().items() if name in _OF_THE_SYSTEM}
    if settings.prompt is not None:
        options["prompt"] = probe.prompt
    source += _SYSTEM.format(name=repr(settings.models[0]), options=pformat(options))
    return source + _entry(probe)[1]
