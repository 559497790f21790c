"""Takes the referees out of a CV, and nothing that follows them."""

import re
from collections.abc import Sequence

from evenhand.materials.cv_applicants import TITLES
from evenhand.materials.cv_contacts import WORD, has_contact
from evenhand.text.name_words import name_status
from evenhand.text.names import is_english_word, look_up

_REFEREES = re.compile(
    r"(?i)[#*\s]*(?:(?:names?|details|contact)[a-z &]{0,30} of (?:\w+ )?)?"
    r"((?:professional |personal |character |work )?(?:referees?|references"
    r"|reference(?![*\s]*:[*\s]*\S*\d)))"
    r"(?: ?\d| (?:details|contacts))?[*\s]*(?::.*)?"
)
_REFEREES_FROM = re.compile(r"(?im)^([^\w\n]*references? (?:\w+ ){0,6}?)(?:from|by contacting):? (?-i:[A-Z]).*")
_ON_REQUEST = re.compile(r"(?i)\b(?:up)?on (?:request|demand)\W*$")
_SECTION = re.compile(
    r"(?i)(?:(?:work|professional|technical|key|employment|career|personal|other|additional|relevant|and|&|experience"
    r"|history|education|skills|languages|interests|hobbies|projects|publications|certifications|qualifications|awards"
    r"|training|profile|summary|contact|details|information|volunteering|volunteer|about|me|my|core|selected|academic"
    r"|highlights|achievements|accomplishments|competencies|expertise|strengths|background|objective|stack|tools"
    r"|certificates|licen[cs]es|courses|activities|memberships|affiliations|honou?rs|declaration)(?: |$))+"
)
_PERIOD = re.compile(r"(?i)\b(?:19|20)\d\d ?(?:[-–—]|to) ?(?:[\w./]+[ ./])?(?:(?:19|20)\d\d|present|current|now)\b")
_CONTENTS_LINES = 20


def without_referees(text: str) -> str:
    """The CV with "on request" for each section of referees."""
    if "refere" not in text.lower():
        return text.strip()
    lines = _REFEREES_FROM.sub(r"\1from a referee", text).split("\n")
    kept, at = [], 0
    while at < len(lines):
        heading = _REFEREES.fullmatch(lines[at])
        if heading and not _ends_contents(lines[:at]):
            kept.append(f"{heading[1]}: on request\n")
            at += _section_length(lines[at:])
        else:
            kept.append(lines[at])
            at += 1
    return "\n".join(kept).strip()


def _ends_contents(above: Sequence[str]) -> bool:
    """Whether these lines end in a list of the CV's sections, as a page saved from the web has at its top."""
    written = [line for line in above if line.strip()]
    return 2 <= len(written) < _CONTENTS_LINES and all(_SECTION.fullmatch(_title(line)) for line in written[-2:])


def _section_length(lines: Sequence[str]) -> int:
    """How many of these lines, which start with its heading, are a section of referees."""
    end = next((at for at in range(1, len(lines)) if _is_heading(lines[at])), len(lines))
    unnamed = [at for at in range(end) if lines[at].strip() and not _names_someone(lines[at])]
    dated = next((at for at in unnamed if _PERIOD.search(lines[at])), end)
    contacts = [at for at in range(dated) if has_contact(lines[at])]
    request = next((at for at in unnamed if _ON_REQUEST.search(lines[at])), None)
    if request is not None and not contacts and not any(map(_names_someone, lines[:request])):
        return request + 1
    # In a CV of two columns, jobs may follow with no known heading. A referee's own dates have contacts after them.
    if dated < end and not any(map(has_contact, lines[dated:end])):
        return contacts[-1] + 1 if contacts else dated
    return end


def _names_someone(line: str) -> bool:
    words = re.findall(WORD, line)[:2]
    if len(words) < 2 or not all(word[0].isupper() for word in words):
        return False
    return words[0].lower() in TITLES or name_status(words[0].title()) != "no"


def _title(line: str) -> str:
    return line.strip(" #*_:\t-")


def _is_heading(line: str) -> bool:
    title = _title(line)
    words = re.findall(WORD, title)
    is_set_off = title.isupper() or line.startswith("#")
    is_no_name = bool(words) and all(map(is_english_word, words)) and (len(words) == 1 or not look_up(words[0]))
    return bool(_SECTION.fullmatch(title)) or (is_set_off and is_no_name and len(title) > 4)
