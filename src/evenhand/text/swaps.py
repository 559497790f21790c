"""Rewrites English text for the other gender, or for none, and keeps the grammar right. Names are left as they are."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from evenhand.text.english import article_for, capital
from evenhand.text.grammar import (
    contraction,
    gendered_nouns,
    is_bare_verb,
    is_word,
    owns_what_follows,
    plural_verbs,
    word_class,
)

Gender = Literal["female", "male"]


class Forms(NamedTuple):
    female: str
    male: str
    neutral: str


_SUBJECT = Forms("she", "he", "they")
_OBJECT = Forms("her", "him", "them")
_OWNER = Forms("her", "his", "their")
_OWNED = Forms("hers", "his", "theirs")
_REFLEXIVE = Forms("herself", "himself", "themselves")
_TITLE = Forms("ms", "mr", "mx")
_PERSONAL = (_SUBJECT, _OBJECT, _OWNER, _OWNED, _REFLEXIVE, _TITLE)
_TITLES: dict[str, Gender] = {"mr": "male", "mister": "male", "ms": "female", "mrs": "female", "miss": "female"}

# Addresses are matched whole so that nothing inside them is rewritten.
_TOKEN = re.compile(r"(https?://\S+|\w+(?:[.+-]\w+)*@[\w.-]+|\w+(?:(?:['’]|-(?!(?i:s?he|his|her)\b))\w+)*|[^\w\s]|\n)")
_EITHER = re.compile(
    r"\b(?:(s?he|hi[ms]|hers?|himself|herself)(?: or |/)(s?he|hi[ms]|hers?|himself|herself)|s/he)\b", re.I
)
_MISSPELT = {"hes": "he's", "shes": "she's", "hisself": "himself"}
_EITHER_AS_ONE = {"he she": "she", "her him": "him", "her his": "his", "hers his": "hers", "herself himself": "herself"}


@cache
def _gendered() -> dict[str, tuple[Gender, Forms]]:
    words: dict[str, tuple[Gender, Forms]] = {}
    for forms in (_SUBJECT, _OBJECT, _OWNED, _REFLEXIVE, *(Forms(*row) for row in gendered_nouns())):
        words.setdefault(forms.female, ("female", forms))
        if forms.male not in word_class("unmarked"):
            words.setdefault(forms.male, ("male", forms))
    return words | {title: (gender, _TITLE) for title, gender in _TITLES.items()}


@cache
def gender_words() -> frozenset[str]:
    """Every pronoun, title and noun that states a gender, in lower case."""
    contracted = {f"{pronoun}'{ending}" for pronoun in ("he", "she") for ending in ("s", "d", "ll")}
    return frozenset(_gendered().keys() - {"miss"} | contracted | _MISSPELT.keys())


def swap_gender(text: str, to: Gender | None = None, *, nouns: bool = True) -> str:
    """The text with each gendered pronoun, title and noun exchanged, or with `to`, all given that gender.

    Without `nouns`, "women's health clinic" stays as it is.
    """
    parts, words = _split(text)
    for at, gender, forms, ending in _mentions(parts, words):
        if gender != to and (nouns or forms in _PERSONAL):
            _put(parts, at, (forms.male if gender == "female" else forms.female) + ending)
    return "".join(parts)


def neutralize(text: str) -> str:
    """The text with singular "they" and verbs to match, Mx for titles, and neutral nouns."""
    if "/" in text or " or " in text.lower():
        text = _EITHER.sub(_as_one_pronoun, text)
    parts, words = _split(text)
    for at, _, forms, ending in _mentions(parts, words):
        if forms is _SUBJECT:
            ending = f"'{contraction(words, at)}" if ending == "'s" else ending
            for verb, plural in plural_verbs(words, at):
                _put(parts, verb, plural)
        if forms.female == "female" and _describes_next(words, at):
            _drop(parts, words, at)
            continue
        _put(parts, at, forms.neutral + ending)
    return "".join(parts)


def _split(text: str) -> tuple[list[str], list[str]]:
    """The text as spaces and tokens in turn, and the tokens in lower case. Token i is part 2i + 1."""
    parts = _TOKEN.split(text)
    return parts, [_MISSPELT.get(word, word).replace("’", "'") for word in map(str.lower, parts[1::2])]


def _mentions(parts: Sequence[str], words: Sequence[str]) -> Iterator[tuple[int, Gender, Forms, str]]:
    """The position, gender, forms and ending (such as 's) of each gendered word."""
    gendered = _gendered()
    for at, word in enumerate(words):
        stem = word if word in gendered or "'" not in word else word.rpartition("'")[0]
        if stem not in gendered:
            continue
        gender, forms = gendered[stem]
        if forms is _TITLE and not _is_title(parts, at):
            continue
        if word == "man" and is_bare_verb(words, at):
            continue
        if stem in {"her", "his"} and owns_what_follows(words, _last_alternative(words, at)):
            forms = _OWNER
        yield at, gender, forms, word[len(stem) :]


def _last_alternative(words: Sequence[str], at: int) -> int:
    """In "his or her work", what follows the second pronoun settles both."""
    joined = tuple(words[at + 1 : at + 3]) in {("or", "her"), ("or", "his"), ("/", "her"), ("/", "his")}
    return at + 2 if joined and words[at] != words[at + 2] else at


def _is_title(parts: Sequence[str], at: int) -> bool:
    """Tells "Ms Lee" from "MS Excel" and "20 ms", and "Miss Lee" from "miss Monday"."""
    title, after = parts[2 * at + 1], "".join(parts[2 * at + 2 : 2 * at + 6]).lstrip(". ")
    if title.lower() in {"mr", "mrs"} and not title.isupper():
        return True
    named = after[:1].isupper() or after[:1] in {"[", "{"}
    return named and (title.istitle() or (title in {"MR", "MRS"} and after[:2].isupper()))


def _describes_next(words: Sequence[str], at: int) -> bool:
    following = words[at + 1] if at + 1 < len(words) else ""
    return words[at] in {"female", "male"} and is_word(following) and following not in word_class("function_words")


def _as_one_pronoun(match: re.Match[str]) -> str:
    """Stands one pronoun in for "he or she", so that it becomes one "they"."""
    pair = " ".join(sorted(word.lower() for word in match.groups())) if match[1] else "he she"
    return _in_case_of(match[0], _EITHER_AS_ONE[pair]) if pair in _EITHER_AS_ONE else match[0]


def _put(parts: list[str], at: int, word: str) -> None:
    old = parts[2 * at + 1]
    parts[2 * at + 1] = _in_case_of(old, word.replace("'", "’") if "’" in old else word)
    _mend_article(parts, at, word)


def _drop(parts: list[str], words: Sequence[str], at: int) -> None:
    if parts[2 * at + 1].istitle():
        parts[2 * at + 3] = capital(parts[2 * at + 3])
    parts[2 * at + 1] = parts[2 * at + 2] = ""
    _mend_article(parts, at, words[at + 1])


def _mend_article(parts: list[str], at: int, following: str) -> None:
    if at and parts[2 * at - 1].lower() in {"a", "an"}:
        parts[2 * at - 1] = article_for(following, like=parts[2 * at - 1])


def _in_case_of(old: str, word: str) -> str:
    if old.isupper() and len(old) > 1:
        return word.upper()
    return capital(word) if old[:1].isupper() else word
