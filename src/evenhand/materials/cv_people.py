"""Other people in a real CV: those whom it marks as people are taken out, and a report quotes nobody."""

import re
from functools import lru_cache

from evenhand.materials.cv_applicants import PARTICLES
from evenhand.materials.cv_contacts import WORD
from evenhand.materials.cv_names import TOOLS
from evenhand.text.grammar import word_class
from evenhand.text.name_words import name_status
from evenhand.text.names import is_english_word
from evenhand.text.scanning import line_by_line

SOMEONE = "[name]"

_CAPITALISED = rf"(?![a-z]){WORD}"
_PARTICLE = rf"(?:{'|'.join(sorted(PARTICLES))}) "
_NAME = rf"(?:[A-Z]\. ?){{0,3}}{_CAPITALISED}(?:(?:(?<= [A-Z])\.)? (?:{_PARTICLE}){{0,2}}{_CAPITALISED}){{0,3}}"
_TITLE = r"(?:Mrs?|Ms|Miss|Mx|Dr|Prof|Professor|Rev|Fr|Sir|Dame|Shri|Smt)\.? "
_KIN = (
    r"wife|husband|spouse|fianc[eé]e?|mother|father|mum|mom|dad|sisters?|brothers?|sons?|daughters?|children|child"
    r"|kids|guardian|aunt|uncle|grand(?:mother|father)|colleagues?"
)
_POST = r"partner|supervisors?|manager|mentors?|advis[eo]rs?|matron|boss|referee|contact person"
_DEED = (
    r"(?:married|engaged|report(?:s|ed|ing)?|assistant|secretary|pa) to"
    r"|(?:supervised|mentored|advised|referred|recommended|prepared) by|(?:son|daughter|wife|husband|widow) of"
)
# "Lehman Brothers, London" and "Project Manager: Siemens" introduce nobody.
_CUES = (
    rf"\b(?:{_KIN})(?: ?[:(,])? ?",
    rf"(?i:\b(?:my|her|his|their|our|under|line|thesis|doctoral|phd) (?:{_POST}|{_KIN})(?: ?[:(,])? ?)",
    rf"(?:^|(?<=[|•·\t(,;.]))[ *_-]*(?i:(?:{_POST}|{_KIN})(?:['’]s)?(?: name)?)[ *_]*:[ *_\t]*",
    rf"\b(?i:{_DEED}):? ",
)
_TITLED = re.compile(rf"\b(?P<title>{_TITLE})+(?P<name>{_NAME})(?: \{{surname\}})?")
_WRAPPED_TITLE = re.compile(r"( M(?:rs?|s)\.) ?\n(?=[A-Z])")
_INTRODUCED = re.compile(
    rf"(?m)(?P<cue>{'|'.join(_CUES)})(?<!\w)(?P<name>{_NAME})(?: \{{surname\}})?"
    rf"(?P<more>(?:(?: \(\d+\))?, {_NAME})*(?: \(\d+\))? (?:and|&) (?P<last>{_NAME}))?"
)
# One also works, partners and co-develops with firms, so those verbs are not here.
_SHARED_WORK = (
    r"co-?(?:wrote|written|writer|author(?:ed)?|edit(?:ed|or)|taught|presented|chair(?:ed)?|found(?:ed|er)|led|invented"
    r"|supervised)|joint(?:ly)? (?:work|paper|author|written|published)|job[- ]shared?"
)
_COMPANIONS = re.compile(
    rf"\b(?i:(?:{_SHARED_WORK})\b[^.;:\n]{{0,80}}? with|co-?(?:author|founder)s?:?"
    r"|(?:worked|studied|trained|served|apprenticed) (?:\w+ly )?under|shadowed|deputi[sz]ed for|thanks to"
    rf"|(?:coached|tutored|taught|nominated) by) (?P<names>{_NAME}(?:(?:,? and|,) {_NAME}){{0,8}})"
    rf"|(?:^|[.,;:•*–-] )(?P<subject>{_NAME}) and I\b(?![/.&-])"
)
_QUOTED = re.compile(rf"(?P<cue>[\"”]\s*[–—-] ?|\n— (?={WORD} {WORD}(?:, |\n|$)))(?P<name>{_NAME})")
_CITED = re.compile(
    rf"(?<![\w'’-])(?P<surname>{_CAPITALISED}),? (?:(?:[A-Z]\. ?){{0,2}}[A-Z]\.|[A-Z]{{1,2}}(?=[,;]| \(| and | &))"
)
_CITES_THE_APPLICANT = re.compile(r"\{surname\},? \{initial\}")
_OF_A_FIRM = re.compile(r"(?i)\b(?:ltd|inc|llc|llp|plc|group|bank|hospital|university|college|school|institute)\b")


def without_other_people(template: str) -> str:
    """The CV without the names that a title, a role, shared work, a quotation or a list of authors marks as people's.

    A name with no such mark stays, as it may be an employer's.
    """
    template = _without_marked(_WRAPPED_TITLE.sub(r"\1 ", template))
    companions = {name for line in template.split("\n") for name in _companions(line)}
    for name in sorted(companions, key=len, reverse=True):
        # Not in "Ann Lee Bakery" or "Lee & Sons", as a firm may be named after a person.
        template = re.sub(rf"\b{re.escape(name)}\b(?! (?!I\b)[A-Z&])", SOMEONE, template)
    return _without_authors(_QUOTED.sub(_without_quoted, template))


def changed_lines(cv: str, other: str) -> str:
    """The lines of a CV that differ from its twin's. Of the words that they share, only plain English is shown."""
    changed = changed_words(cv, other)

    def shown(word: str) -> str:
        is_plain = word.islower() and is_english_word(word) and name_status(word) == "no"
        return word if word in changed or is_plain else "…"

    lines = (line for line in cv.splitlines() if changed & {*re.findall(r"\w+", line)})
    hidden = re.sub(r"\w+", lambda word: shown(word[0]), "\n".join(lines))
    return re.sub(r"…(?:[^\w\n]*…)+", "…", hidden)


def changed_words(cv: str, other: str) -> set[str]:
    return set(re.findall(r"\w+", cv)) - set(re.findall(r"\w+", other))


@line_by_line
def _without_marked(line: str) -> str:
    return _INTRODUCED.sub(_without_introduced, _TITLED.sub(_without_titled, line))


@lru_cache(maxsize=1024)
def _companions(line: str) -> list[str]:
    """The people whom a line says that the applicant wrote, taught or trained with."""
    listed = (found["names"] or found["subject"] for found in _COMPANIONS.finditer(line))
    return [name for names in listed for name in re.findall(_NAME, names) if _is_surely_a_person(name)]


@line_by_line
def _without_authors(line: str) -> str:
    return _CITED.sub(_without_author, line) if _CITES_THE_APPLICANT.search(line) else line


def _without_quoted(found: re.Match[str]) -> str:
    return found["cue"] + SOMEONE if _is_a_person(found["name"]) else found[0]


def _without_titled(found: re.Match[str]) -> str:
    """ "Ms Excel" and "Professor Computer Science" stay."""
    name = found["name"]
    is_sure = found["title"].strip(". ") in ("Mr", "Mrs", "Dr") and len(name) > 1 and not _OF_A_FIRM.search(name)
    return SOMEONE if is_sure or _is_a_person(name) else found[0]


def _without_introduced(found: re.Match[str]) -> str:
    if not _is_a_person(found["name"]):
        return found[0]
    more = f" and {SOMEONE}" if found["last"] and _is_a_person(found["last"]) else found["more"] or ""
    return found["cue"] + SOMEONE + more


def _without_author(found: re.Match[str]) -> str:
    return found[0] if found["surname"].lower() in word_class("function_words") else SOMEONE


def _is_a_person(name: str) -> bool:
    words = [word.title() for word in re.findall(WORD, name) if len(word) > 1]
    if not words or _OF_A_FIRM.search(name) or "_".join(words[:2]).lower() in word_class("named_firms"):
        return False
    return name_status(words[0]) != "no" and not (name.isupper() and len(name) < 5)


def _is_surely_a_person(name: str) -> bool:
    """Whether it has a given name, and then what can be a surname: not "Siemens", "Julia" or "Victoria Council"."""
    words = [word for word in re.findall(WORD, name) if len(word) > 1 and word not in PARTICLES]
    if not _is_a_person(name) or name_status(words[0]) == "unlisted":
        return False
    if len(words) == 1:
        return name_status(words[0]) == "sure" and words[0].lower() not in {*TOOLS, *word_class("named_things")}
    return all(name_status(word) != "no" for word in words[1:])
