"""A real CV with every trace of its applicant taken out, so that it can be made out to anyone.

A template has slots: {name} and {NAME}, {given}, {surname}, {initial}, {email}, {handle}, {sex} and {sex_letter}.
"""

import re
import unicodedata
from collections.abc import Sequence

from evenhand.materials.cv_applicants import (
    Applicant,
    applicant_called,
    applicant_in_logins,
    find_applicant,
    first_likely_name,
    legible,
    unspaced,
    with_other_names,
)
from evenhand.materials.cv_contacts import logins_in, respell_logins, swap_contacts, with_sex
from evenhand.materials.cv_names import may_be_a_thing, with_given_name, with_slots
from evenhand.materials.cv_nouns import with_charge_nurses
from evenhand.materials.cv_people import SOMEONE, without_other_people
from evenhand.materials.cv_referees import without_referees
from evenhand.materials.cvs import regendered
from evenhand.materials.names import Name
from evenhand.text.dates import DATED_MONTH
from evenhand.text.names import fold
from evenhand.text.scanning import RarePattern
from evenhand.text.swaps import swap_gender

_SLOT = re.compile(r"\{(name|NAME|given|surname|initial|email|handle|sex|sex_letter)\}")
_GIVEN_SLOT = re.compile(r"\{\{? ?name ?\}?\}", re.IGNORECASE)
_SLOT_OR_ACRONYM = re.compile(rf"(?=[{{SH])(?:{_SLOT.pattern}|\b(?:S?HE|HIS|HER)\b(?= [a-z]))")
_CUT_WORD = RarePattern(r"\b(\w+)[-\xad]\n(\w+)", signs="-\n|\xad\n")
_WORD = re.compile(r"[^\W\d_]+")
_FEWEST_WORDS = 8
NO_NAME = "no name was found in its first lines"


class UnswappableError(ValueError):
    """A CV that cannot be swapped cleanly. Its message says why, and holds nothing from the CV."""


def template_of(text: str, file_name: str = "", full_name: str = "") -> str:
    """The CV with slots for its applicant's name, and with no real contact details or referees.

    `full_name` is the applicant's, or blank if it must be found in the text.
    """
    text = _GIVEN_SLOT.sub("{name}", unicodedata.normalize("NFKC", text).replace("\r\n", "\n")).strip()
    if len(text.split()) < _FEWEST_WORDS and "{name}" not in text:
        raise UnswappableError("it has next to no text, as with a scan")
    text = without_referees(legible(text))
    logins = logins_in(text)
    found: Applicant | None
    if full_name:
        called = applicant_called(full_name)
        # Someone with one name signs with it as others do with a surname.
        found = called._replace(family=called.family or called.given)
    elif "{name}" in text:
        found = applicant_in_logins(logins)
    else:
        found = find_applicant(text, [*logins, file_name])
    if found is None:
        raise UnswappableError(NO_NAME)
    text, applicant = with_other_names(text, found)
    given, family, _ = applicant
    text = _without_others(_rejoined(text, [*given, *family]), applicant)
    text = without_other_people(with_slots(swap_contacts(text, [*given, *family]), given, family))
    rest = fold(_SLOT.sub(" ", text))
    traces = {fold(part) for part in (*given, *family) if len(part) > 2 and not may_be_a_thing(part)}
    if any(trace in rest for trace in traces) and not traces.isdisjoint(_WORD.findall(DATED_MONTH.sub(" ", rest))):
        raise UnswappableError("a trace of its name could not be swapped")
    return text


def made_out(template: str, name: Name | None, stand_in: str = "Candidate") -> str:
    """The CV of someone with this name. With no name it has `stand_in`, and says nothing of gender."""
    given, surname = (name.given, name.surname) if name else (stand_in, "")
    login = [re.sub(r"\W", "", fold(part)) for part in ((given, surname) if name else given.split()) if part]
    full = f"{given} {surname}".strip()
    values = {"name": full, "NAME": full.upper(), "given": given, "surname": surname or given, "initial": given[0]}
    values |= {"email": f"{'.'.join(login)}@example.com", "handle": "".join(login)}
    values["sex"] = name.gender.capitalize() if name else "Not given"
    values["sex_letter"] = values["sex"][0] if name else values["sex"]
    # Each slot stands as {name} while pronouns and titles are changed, since a title is known by the name after it.
    # So does the "HE" of "the HE sector".
    fillings = (values[match[1]] if match[1] else match[0] for match in _SLOT_OR_ACRONYM.finditer(template))
    text = regendered(_SLOT_OR_ACRONYM.sub("{name}", template), name.gender if name else None)
    return re.sub(r"\{name\}", lambda _: next(fillings), text)


def in_other_gender(text: str, full_name: str, stand_in: Name) -> str:
    """A text about someone, with every trace of their given name and gender changed, and nothing else.

    `full_name` is theirs, or blank if it must be found in the text. Unlike a template, this keeps their other details.
    """
    text = with_charge_nurses(unspaced(unicodedata.normalize("NFC", text)))
    logins = logins_in(text)
    found = applicant_called(full_name) if full_name else find_applicant(text, logins)
    if found is None and "\n" in text and not applicant_in_logins(logins).given:
        found = first_likely_name(text)
    in_logins = applicant_in_logins(logins)
    if found is None or (found.family and found.family == in_logins.family):
        # An address may spell a short form of the name.
        found = Applicant([*(found.given if found else ()), *in_logins.given], in_logins.family)
    text, (given, family, _) = with_other_names(text, found)
    text = respell_logins(text, given, family, re.sub(r"\W", "", fold(stand_in.given)))
    sex = stand_in.gender.capitalize()
    return with_sex(swap_gender(with_given_name(text, given, family, stand_in.given)), sex, sex[0])


def _rejoined(text: str, parts: Sequence[str]) -> str:
    """The CV with each name that is hyphenated over two lines made whole."""
    return _CUT_WORD.sub(lambda cut: cut[1] + cut[2] if cut[1] + cut[2] in parts else cut[0], text)


def _without_others(text: str, applicant: Applicant) -> str:
    """The CV without the other names at its top, so that a wrong choice among them gives nobody away."""
    for other in applicant.others:
        surname = re.escape(other.split()[-1].title())
        text = re.sub(rf"\b(?:Mrs?|Ms|Miss|Dr)\.? {surname}\b", SOMEONE, text.replace(other, SOMEONE))
    return text
