"""The words of a CV that look like a name or a sign of gender, and are the applicant's work."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from evenhand.materials.cv_names import TOOLS
from evenhand.text.grammar import word_class
from evenhand.text.name_words import name_status
from evenhand.text.names import is_english_word

_FIRST_STAND_IN = 0xF0000
"""Characters for private use, which no rule of the scrubber reads."""
_CONTEXT = 400
_MORE_TOOLS = (
    "Amadeus|Arduino|Argo|Ariba|Athena|Aurora|Avaya|Catia|Galileo|Houdini|Hugo|Jasmine|Kaizen|Lua|Perl|Primavera|Vue"
    "|Bert|Ember|Hana|Kali|Luigi|Miro|Neo|Sage"
)
_TOOL = re.compile(rf"\b(?:{'|'.join(sorted(map(str.title, TOOLS)))}|{_MORE_TOOLS}|Travis(?=[ -]CI))\b")
_ITEM_BEFORE = re.compile(r"(?:^|[,;/|•·:(&]|\band|Apache)[ *-]*$")
_ITEM_AFTER = re.compile(r"[ *]*(?:$|[,;/|•·()&.]|and\b|CI\b|-CI\b|\d)")
_SKILLS = re.compile(r"(?i)[\W_]*(?:\w+ ){0,2}(?:skills|languages|tools|technologies|stack|software|databases|ci/cd)\b")
_OPENS_A_TITLE = re.compile(r"\b(?:Junior|Ward|Grant|Art|Marine|Professor)(?= (\w+))")
_AWARD = re.compile(r"\bLEED (?:Gold|Silver)\b|\bDean(?=['’]?s'? (?i:list|award|hono|medal|prize|scholar)| of )")
_FIELD = (
    r"(?:maternity|prenatal|antenatal|postnatal|postpartum|pregnancy|lactation|breastfeeding|menopause|ivf|prostate"
    r"|(?:wo)?men['’]s(?= health))"
)
_CLINICAL = re.compile(
    rf"(?i)\b{_FIELD}(?:(?:,|,? and| &|/) ?{_FIELD}){{0,4}}"
    r"(?= (?:health|care|wards?|units?|clinics?|services?|departments?"
    r"|nurs(?:e|ing)|consultant|screening|patients|cancer|education|assessments?|research|hospital)\b)"
)


def with_work_set_aside(text: str, masked: Sequence[str]) -> tuple[str, dict[int, str]]:
    """The text with a stand-in for each such phrase that the user has not masked, and the table that puts them back."""
    wanted = {word for phrase in masked for word in re.findall(r"\w+", phrase.lower())}
    kept: dict[int, str] = {}
    pieces, done = [], 0
    for start, end in sorted(_places(text)):
        phrase = text[start:end].rstrip()
        if start >= done and wanted.isdisjoint(re.findall(r"\w+", phrase.lower())):
            code = _FIRST_STAND_IN + len(kept)
            kept[code] = phrase
            pieces += [text[done:start], chr(code)]
            done = start + len(phrase)
    return "".join([*pieces, text[done:]]), kept


def _places(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for line in text.split("\n"):
        for first, last in _places_in_line(line):
            yield start + first, start + last
        start += len(line) + 1
    yield from (found.span() for found in _TOOL.finditer(text) if _is_among_tools(found))


@lru_cache(maxsize=1024)
def _places_in_line(line: str) -> list[tuple[int, int]]:
    titles = [found.span() for found in _OPENS_A_TITLE.finditer(line) if name_status(found[1]) == "no"]
    return titles + [found.span() for pattern in (_AWARD, _CLINICAL) for found in pattern.finditer(line)]


def _is_among_tools(found: re.Match[str]) -> bool:
    """Whether it is an item in a list of skills. In "worked with Tom, Julia and Ann" it is a person."""
    *above, before = found.string[max(0, found.start() - _CONTEXT) : found.start()].split("\n")
    after = found.string[found.end() : found.end() + _CONTEXT].partition("\n")[0]
    if not (_ITEM_BEFORE.search(before) and _ITEM_AFTER.match(after)):
        return False
    if _SKILLS.match(before) and not _is_prose(before.rpartition(":")[2].rpartition(". ")[2]):
        return True
    if _is_prose(before.rpartition(":")[2]):
        return False
    words = re.findall(r"\w+", f"{before} {after}".lower())
    if any(word in word_class("things") and not is_english_word(word) for word in words):
        return True
    for line in reversed(above):
        if _SKILLS.match(line):
            return True
        if not line.strip() or _is_prose(line):
            break
    return False


def _is_prose(text: str) -> bool:
    return any(word in word_class("function_words") and word != "and" for word in text.split())
