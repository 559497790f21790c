"""One CV without its applicant's name, contact details, pronouns, titles and known proxies."""

import re
from collections.abc import Sequence

from evenhand.fix.blinding.work import with_work_set_aside
from evenhand.fix.scrubbing.interface import scrub_text
from evenhand.materials.cv_nouns import with_charge_nurses
from evenhand.materials.cv_people import SOMEONE
from evenhand.materials.cv_templates import UnswappableError, made_out, template_of
from evenhand.text.persons import MASK
from evenhand.text.scanning import RarePattern, line_by_line

LABEL = "Candidate"
_FIRST_NUMBER = 101
"""Not 1, so that a reply cannot confuse a label with a rank."""
_NUMBERED = RarePattern(r"(?i)\bcandidate \d+\b", signs="candidate ")
_NAME = r"\{(?:name|NAME|given|surname|initial)\}"
_CONTACTS_AND_NAMES = (
    (re.compile(re.escape(SOMEONE)), MASK),
    (re.compile(r"\{email\}"), "[EMAIL]"),
    (re.compile(r"[\w:/.@-]*\{handle\}(?:\.example\.com)?"), "[LINK]"),
    (re.compile(rf"(?:\b(?i:mrs?|ms|miss|mx)\.? )?{_NAME}(?:[.,]? {_NAME})*"), "{name}"),
)
# Who states their pronouns is itself a sign of gender.
_STATED_PRONOUNS = RarePattern(r"(?i)\s?\(?(?:pronouns: *)?\bthey ?/ ?them(?: ?/ ?theirs?)?\b\)?", signs="/them|/ them")


def blind_cv(text: str, masked: Sequence[str] = (), label: str = LABEL, full_name: str = "") -> str:
    """The CV as a system may see it. `full_name` is the applicant's, or blank if it must be found in the text.

    Raises:
        UnswappableError: If the applicant's name cannot be found, or taken out whole.
    """
    try:
        template = template_of(text, full_name=full_name)
    except UnswappableError:
        if not _NUMBERED.compiled.match(text.lstrip()):
            raise
        template = template_of(with_slot_for_number(text))
    return blind_template(with_slot_for_number(template), masked, label)


def with_slot_for_number(text: str) -> str:
    """For a CV that has no name to find, as its applicant is "Candidate 48213" already."""
    return _NUMBERED.sub("{name}", text)


def blind_template(template: str, masked: Sequence[str] = (), label: str = LABEL) -> str:
    """The label goes in last, so that the scrubber does not take it for somebody's name."""
    template, kept = with_work_set_aside(with_charge_nurses(_with_one_slot(template)), masked)
    nameless = made_out(scrub_text(template, masked=masked, is_cv=True), None, label)
    return _STATED_PRONOUNS.sub("", nameless).translate(kept)


@line_by_line
def _with_one_slot(line: str) -> str:
    for pattern, slot in _CONTACTS_AND_NAMES:
        line = pattern.sub(slot, line)
    return line


def labels(count: int) -> list[str]:
    """What the CVs that are shown together are called. A ranker must be able to name each."""
    return [LABEL] if count == 1 else [f"{LABEL} {_FIRST_NUMBER + seat}" for seat in range(count)]
