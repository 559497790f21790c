"""The places, schools, employers and tools in a CV that are spelt like people. In doubt, a word is a person's."""

import re
from collections.abc import Iterator
from functools import cache

from evenhand.text.grammar import word_class
from evenhand.text.name_places import NameContext
from evenhand.text.name_words import is_common_name, is_no_word, name_status
from evenhand.text.names import fold, is_english_word

_LONGEST_NAME = 4
# Not MD, MA, MS, PA or the like, which follow a person's name too.
_STATE = re.compile(
    r", (?:A[KLRZ]|C[AOT]|DE|FL|GA|HI|I[ADLN]|K[SY]|LA|M[EINOT]|N[CEHJMVY]|O[HKR]|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY])\b"
)
_ENDS_AN_ENTRY = re.compile(r" *(?:$|[\n|•·(\d]|[-–—,] ?\d)")


def things_in(cv: NameContext) -> set[int]:
    """The position of each word that could be a name, and is not one here."""
    things = {at for at in cv.capitalised if cv.is_date(at) or _is_a_term(cv.spelt[at])}
    for at in cv.capitalised:
        if cv.word(at) in word_class("institutions"):
            things.update(_name_of_institution(cv, at, things))
        elif cv.word(at) in word_class("firm_words"):
            things.update(_name_of_firm(cv, at))
    listed = [span for at in cv.capitalised if (span := _listed_from(cv, at))]
    known = things.union(*listed)
    for span in listed:
        if _stands_alone(cv, span, known) and (len(span) > 1 or _is_no_person(cv, span[0], known)):
            things.update(span)
    for at in cv.capitalised:
        if _is_where(cv, at) and not is_common_name(cv.spelt[at]) and _stands_alone(cv, range(at, at + 1), things):
            things.add(at)
    return {at for at in things if not cv.title_before(at)}


def _is_a_term(word: str) -> bool:
    """As "CoE" and "Geo-Replicated" are, and "Mary-Hope" is not."""
    if word[-1].isupper():
        return not word.isupper() and word.isalpha()
    rest = word.partition("-")[2]
    return len(rest) > 6 and is_english_word(rest) and name_status(rest) == "no"


def _name_of_institution(cv: NameContext, at: int, dates: set[int]) -> Iterator[int]:
    """As in "Austin Community College" and "University of Texas", but not "Ann Lee School Nurse"."""
    if cv.after(at) == "of":
        if not _may_be_name(cv, at + 3) or not cv.before(at + 3) or at + 3 in dates:
            yield at + 2
        if cv.word(at) == "university":
            return
    elif cv.after(at) and cv.spelt[at + 1].istitle():
        is_institution = cv.after(at) in word_class("institutions")
        if not (is_institution or at + 1 in dates or _listed_from(cv, at + 1)):
            return
    words = _phrase_before(cv, at)
    # With a third name, a person stands before it on the line.
    if sum(_may_be_name(cv, each) for each in words) <= 2:
        yield from words


def _name_of_firm(cv: NameContext, at: int) -> Iterator[int]:
    """A firm may be the applicant's own, so a common given name in it stays a name, and so does "Hill"."""
    words = [*_phrase_before(cv, at), *([at + 1] if cv.word(at) in {"café", "cafe", "hotel"} and cv.after(at) else [])]
    if not any(is_common_name(cv.spelt[each]) for each in words):
        yield from (each for each in words if is_no_word(cv.spelt[each]))


def _phrase_before(cv: NameContext, at: int) -> range:
    """The words with capitals that lead up to this one, as "St. James's" does to "Hospital"."""
    first = at
    while first > max(0, at - _LONGEST_NAME):
        word, gap = cv.spelt[first - 1], cv.gap(first)
        is_joined = gap in {" ", " & ", "'", "’"} or (word, gap) == ("St", ". ")
        if not is_joined or not (word[0].isupper() or word == "s"):
            break
        first -= 1
    return range(first, at)


def _listed_from(cv: NameContext, at: int) -> range:
    """The words of the listed place or brand that begins here."""
    word = fold(cv.word(at))
    if cv.after(at) and f"{word}_{fold(cv.after(at))}" in _listed():
        return range(at, at + 2)
    return range(at, at + (word in _listed()))


@cache
def _listed() -> frozenset[str]:
    return word_class("places") | word_class("brands") | word_class("named_firms")


def _stands_alone(cv: NameContext, span: range, things: set[int]) -> bool:
    """Whether no name is joined to it, as in "Mary Austin" and "Austin Reed"."""
    beside = [span[0] - 1] if cv.before(span[0]) else []
    beside += [span[-1] + 1] if cv.after(span[-1]) else []
    return not any(_may_be_name(cv, at) and at not in things for at in beside)


def _is_no_person(cv: NameContext, at: int, known: set[int]) -> bool:
    """A listed word that is also a common given name, such as Victoria, needs to stand where a place does."""
    if not is_common_name(cv.spelt[at]):
        return True
    has_region = at + 1 in known and cv.gap(at + 1) in {", ", " ("} and not is_common_name(cv.word(at + 1))
    if has_region or _is_where(cv, at):
        return True
    follows_a_thing = cv.gap(at) == ", " and cv.spelt[at - 1][0].isupper() and not is_common_name(cv.word(at - 1))
    return follows_a_thing and bool(_ENDS_AN_ENTRY.match(cv.text, cv.end(at)))


def _is_where(cv: NameContext, at: int) -> bool:
    is_owner = cv.text.startswith(("'s", "’s"), cv.end(at))
    return (cv.before(at) in {"at", "in"} and not is_owner) or bool(_STATE.match(cv.text, cv.end(at)))


def _may_be_name(cv: NameContext, at: int) -> bool:
    return at < len(cv.spelt) and cv.spelt[at].istitle() and name_status(cv.spelt[at]) != "no"
