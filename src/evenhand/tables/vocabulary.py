"""The words by which exports mark totals, identifiers, money and harms. The lists are model-written."""

import re
from typing import NamedTuple

from evenhand.tables.spelling import column_key, column_words, words

_TOTALS = "totals?|totale|totaal|totalt|gesamt|summe|ergebnis|razem|ogółem|yhteensä|celkem"
SUM = (
    r"((grand |sub[- ]?|sous[- ]|eind)?(sum|totals?|totale|totaal|totalt)( g[eé]n[eé]ral| geral| complessivo)?"
    r"|(zwischen|gesamt|end)?summe|(ins)?gesamt|(gesamt|teil)ergebnis|razem|ogółem|yhteensä|celkem|i alt):?"
)
"""A label that is nothing but a total."""
SUBTOTAL = rf".+ (sub[- ]?)?({_TOTALS}):?"
"""As Excel writes it: Sales Total."""
HINT_OF_TOTAL = rf"(?i){_TOTALS}|somme|summa|suma|sum(?-u:\b)"
"""A label that may be a total, or a name such as Total Rewards. Its numbers must decide."""
_EVERYONE = r"overall|\(?all\)?|all (?!others)([a-z]+s|staff)|both (genders|sexes)|alle|tous|todos|tutti|ensemble"
_TOTAL = re.compile(f"{SUM}|{SUBTOTAL}|{_EVERYONE}")

_ID = "id|no|nr|number|num|nummer|#"
_PERSON = (
    "emp(loyee)?|person(nel)?|candidate|applicant|staff|worker|reviewee|mitarbeiter|bewerber|salarié|employé|candidat"
    "|empleado|candidato|dipendente|medewerker|werknemer"
)
_PERSON_ID = re.compile(
    rf"({_PERSON}|personal|pers|personeels|anställnings)[-.]?({_ID}|e-?mail)|({_ID})-?({_PERSON})|e-?mail(address)?"
    "|matricule|matricola|pernr"
)
_MAYBE_PERSON = re.compile(rf"{_ID}|({_PERSON})(name|code|key|ref)?|user(name|id)?|login|fullname")
_ANY_ID = re.compile(rf"(.*\W)?({_ID})")
_MONEY = re.compile(
    r"salar|\b(base|total|gross|net|hourly|annual)?pay\b|wage|bonus|compensation|\bcomp\b|income|earning|remunerat"
    r"|commission|stipend|allowance|hourly|gehalt|lohn|entgelt|vergütung|salair|rémunérat|sueldo|stipendio|\bloon"
    r"|\blön|[$€£¥]|\b(usd|eur|gbp|chf)\b"
)


class Harm(NamedTuple):
    stem: str
    """How a heading or a label that names it begins."""
    participle: str
    """What a report says happened to people."""


HARMS = {
    "dismissed": Harm("dismiss", "dismissed"),
    "terminated": Harm("terminat", "dismissed"),
    "fired": Harm("fired", "dismissed"),
    "laid off": Harm("laid", "laid off"),
    "layoff": Harm("layoff", "laid off"),
    "rejected": Harm("reject", "rejected"),
    "demoted": Harm("demot", "demoted"),
    "disciplined": Harm("disciplin", "disciplined"),
}
"""By the label that says it in a column of outcomes."""


def is_total(label: str) -> bool:
    """Whether a label marks a row that adds others up, as Sum, Sales Total and All sites do."""
    return bool(_TOTAL.fullmatch(words(label)))


def names_money(heading: str) -> bool:
    """Whether a column is named like Salary or Bonus (€)."""
    return bool(_MONEY.search(f"{column_words(heading)} {heading}"))


def identifies_people(heading: str) -> bool:
    """Whether a column is named like Employee ID or Email."""
    return bool(_PERSON_ID.fullmatch(column_key(heading)))


def may_identify_people(heading: str) -> bool:
    """Whether a column is named like ID or Employee, which its cells must bear out."""
    return bool(_MAYBE_PERSON.fullmatch(column_key(heading)))


def is_named_for_people(heading: str) -> bool:
    """Whether a column's name says or hints that it identifies people."""
    return identifies_people(heading) or may_identify_people(heading)


def identifies_anything(heading: str) -> bool:
    """Whether a column is named like Employee ID or Case No."""
    return identifies_people(heading) or bool(_ANY_ID.fullmatch(column_words(heading)))
