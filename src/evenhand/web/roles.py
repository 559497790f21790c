"""What a column is likely to be for, by its heading and its cells. The word lists are model-written."""

import re

from evenhand.tables.spelling import column_words, words
from evenhand.tables.vocabulary import HARMS, names_money
from evenhand.web.sketch import ColumnKind

_HARM = "|".join(
    [*(harm.stem for harm in HARMS.values()), "rif\\b", "redundan", "(ge)?kündig", "entlass", "licenci[eé]"]
)
_BENEFIT = (
    "hired?|promot|promu|offer|advanc|shortlist|admit|call(ed)?( ?backs?)?\\b|interviewed|befördert|eingestellt|embauch"
    "|ascendid|contratad"
)
_EVENT = f"{_BENEFIT}|select|{_HARM}"
_PLAIN = r"(\s*\b(is|was|got|job|in|flag|y/n|yes/no|\d+)\b|[\s?()])*"
"""What may stand around a word without turning it round, as "denied" or "not" would."""
_ABOUT_AN_EVENT = r"reason|source|type|eligib|manager|code\b|^discipline$"
_SOMEONE_ELSE = r"manager|mgr|supervisor|reviewer|rater|interviewer|recruiter|vorgesetzt|führungskraft"
_NOT_PAID = r"%|\b(percent|pct|target|eligible|eligibility)\b"
_NOT_BASIC_PAY = (
    r"\b(previous|prior|starting|min|max|mid|minimum|maximum|midpoint|range|ratio|increase|raise|change|overtime"
    r"|allowances?|year|period)\b(?<!per year)"
)
_MOST_STATUSES = 20
_OUTCOMES: tuple[ColumnKind, ...] = ("yes or no", "labels")
_NUMBERS: tuple[ColumnKind, ...] = ("numbers",)
_ROLES: dict[str, tuple[tuple[ColumnKind, ...], str, str | None]] = {
    "own sex": (("sex",), "", _SOMEONE_ELSE),
    "event": (_OUTCOMES, rf"\b({_EVENT})", _ABOUT_AN_EVENT),
    "decision": (_OUTCOMES, r"\b(decision|outcome|result|disposition)", _ABOUT_AN_EVENT),
    "status": (_OUTCOMES, r"\bstatus", r"marital|veteran|disab|citizen|visa|flsa|exempt|time"),
    "number selected": (_NUMBERS, rf"\b({_EVENT})", r"%|\b(rate|ratio|year|since)\b"),
    "benefit": ((*_OUTCOMES, "numbers"), rf"^{_PLAIN}({_BENEFIT})\w*{_PLAIN}$", None),
    "harm": ((*_OUTCOMES, "dates", "numbers"), rf"^{_PLAIN}(selected for )?({_HARM})\w*( date)?{_PLAIN}$", None),
    "score": (_NUMBERS, r"\b(score|rating|rank|ranking|decile|points)\b", None),
    "merit": (_NUMBERS, r"^((performance|interview|test|assessment|overall) )*(score|rating)$", None),
    "count": (_NUMBERS, r"^(n|count|head ?count|people|number of (people|employees|applicants)|anzahl)$", None),
    "pool": (_NUMBERS, r"^(total )?(applicants|applied|candidates|employees|bewerber)$", None),
    "bonus": (_NUMBERS, r"bonus|variable|incentive|commission|prämie", _NOT_PAID),
    "grade": (("numbers", "labels"), r"\b(grade|level|band)\b|entgeltgruppe", r"education|\b(min|max|mid)"),
}
"""For each role, the kinds of column that can have it, what its heading holds, and what it does not."""


def roles_of(name: str, kind: ColumnKind, values: list[str]) -> list[str]:
    """`values` are the different ones in its cells."""
    heading = column_words(name)
    roles = [
        role
        for role, (kinds, holds, lacks) in _ROLES.items()
        if kind in kinds and re.search(holds, heading) and not (lacks and re.search(lacks, heading))
    ]
    is_money = kind == "numbers" and names_money(name)
    if is_money and not ({"bonus", "grade"} & {*roles} or re.search(f"{_NOT_PAID}|{_NOT_BASIC_PAY}", heading)):
        roles += ["pay", "merit"]
    if kind in _OUTCOMES and len(values) <= _MOST_STATUSES and not re.search(rf"\b({_BENEFIT}|{_HARM})", heading):
        roles += _role_of_labels(list(map(words, values)))
    return [*roles, kind]


def _role_of_labels(labels: list[str]) -> list[str]:
    """A status is about a benefit if any label is Hired or Rejected, and otherwise about a harm if one is Fired."""
    for role, stems in (("benefit", f"{_BENEFIT}|reject"), ("harm", _HARM)):
        if any(re.fullmatch(rf"({stems})\w*( off)?", label) for label in labels):
            return [role]
    return []
