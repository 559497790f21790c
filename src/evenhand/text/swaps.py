"""Rewrites English text for the other gender, or for none, and keeps the grammar right. Names are left as they are."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

from evenhand.text.english import article_for, capital
from evenhand.text.gender_words import GenderWord, entries
from evenhand.text.grammar import begins_phrase, contraction, is_bare_verb, is_word, plural_verbs, word_at, word_class
from evenhand.text.possessives import owns_what_follows
from evenhand.text.scanning import letter_runs

Gender = Literal["female", "male"]

_DETERMINERS = frozenset({"a", "an", "the", "his", "her", "their", "my", "your", "our"})
_MOST_ADJECTIVES = 2
_IF_ADULT = dict.fromkeys(("girl", "boy", "lad", "lass"), "person") | dict.fromkeys(
    ("girls", "boys", "lads", "lasses"), "people"
)

_STYLING = r"</?(?:[biu]|em|strong|span)>|&nbsp;"
# "Quick-she", "ex-wife" and "vice-chairman" are two words each.
_WORD = r"[^\W_]++(?:(?:['’]|_+|-(?<!\b[Ee]x-)(?!(?i:s?he|his|her|\w{4,12}m[ae]n)\b))[^\W_]++)*"
# A line break ends a phrase, unless the text is only wrapped there, as in "known for his⏎work".
_AFTER_PRONOUN = "|".join(
    rf"(?<= {word}{space}\n)" for word in ("[Hh]e", "[Ss]he", "[Hh]er", "[Hh]is") for space in ("", " ")
)
_WRAPPED = rf"(?:{_AFTER_PRONOUN}) *[a-z][a-z-]*[,.;]?(?!\S)|(?:(?<= his\n)|(?<= his \n)) *[A-Z]"
_TOKEN = re.compile(rf"({_WORD}|{_STYLING}|[^\w\s*]|\n(?!{_WRAPPED}))")
# An address is kept whole, so that nothing inside it is rewritten. Looking for one is slow.
_ADDRESS_OR_TOKEN = re.compile(r"(https?://\S+|\w++(?:[.+-]\w++){0,6}+@[\w.-]+|" + _TOKEN.pattern[1:])
_EITHER = re.compile(
    r"(?=[hs(])(?:\b(s?he|hi[ms]|hers?|himself|herself)(?: or |/)(s?he|hi[ms]|hers?|himself|herself)|\bs/he|\(s\)he)\b",
    re.I,
)
_MISSPELT = {"hes": "he's", "shes": "she's", "hisself": "himself"}
_EITHER_AS_ONE = {"he she": "she", "her him": "him", "her his": "his", "hers his": "hers", "herself himself": "herself"}


@cache
def _rewritable() -> dict[str, GenderWord]:
    """Each word that has a neutral form. "Her" and "his" are given as they stand alone, and not before a noun."""
    return {entry.word: entry for entry in entries() if entry.neutral and entry.neutral != "their"}


@cache
def _openings() -> frozenset[bytes]:
    """The first run of letters in each rewritable word. A text with none need not be split."""
    return frozenset(letter_runs(word)[0] for word in (*_rewritable(), *_MISSPELT))


@cache
def _possessives() -> dict[str, GenderWord]:
    """The "her" and "his" that stand before what is owned."""
    return {entry.word: entry for entry in entries("pronoun") if entry.neutral == "their"}


@cache
def gender_words() -> frozenset[str]:
    """Every pronoun, title and noun that states a gender wherever it stands, in lower case."""
    contracted = {f"{pronoun}'{ending}" for pronoun in ("he", "she") for ending in ("s", "d", "ll")}
    certain = {word for word, entry in _rewritable().items() if "ambiguous" not in entry.tags and word != "miss"}
    return frozenset(certain | contracted | _MISSPELT.keys())


def swap_gender(text: str, to: Gender | None = None, *, nouns: bool = True) -> str:
    """The text with each gendered pronoun, title and noun exchanged, or with `to`, all given that gender.

    Without `nouns`, "women's health clinic" stays as it is.
    """
    parts, words = _split(text)
    for at, entry, ending in _mentions(parts, words):
        if entry.counterpart and entry.gender != to and (nouns or entry.kind in {"pronoun", "title"}):
            _put(parts, at, entry.counterpart + ending)
    return "".join(parts)


def neutralize(text: str) -> str:
    """The text with singular "they" and verbs to match, Mx for titles, and neutral nouns."""
    if _openings().isdisjoint(letter_runs(text)):
        return text
    if "/" in text or ")he" in text or " or " in text.lower():
        text = _EITHER.sub(_as_one_pronoun, text)
    parts, words = _split(text)
    for at, entry, ending in _mentions(parts, words):
        if entry.neutral == "they":
            ending = f"'{contraction(words, at)}" if ending == "'s" else ending
            for verb, plural in plural_verbs(words, at):
                _put(parts, verb, plural)
        if _describes_next(words, at, entry):
            _drop(parts, words, at)
        else:
            _put(parts, at, _neutral(words, at, entry) + ending)
    return "".join(parts)


def _neutral(words: Sequence[str], at: int, entry: GenderWord) -> str:
    """The word for anyone. "The girls on reception" are people, and "her two little girls" children."""
    if entry.word not in _IF_ADULT:
        return entry.neutral
    is_own = not {"her", "his"}.isdisjoint(words[max(0, at - 2) : at])
    is_child = is_own or not word_class("childhood").isdisjoint(words[max(0, at - 4) : at + 4])
    return entry.neutral if is_child else _IF_ADULT[entry.word]


def _split(text: str) -> tuple[list[str], list[str]]:
    """The text as spaces and tokens in turn, and the tokens in lower case. Token i is part 2i + 1."""
    parts = (_ADDRESS_OR_TOKEN if "@" in text or "://" in text else _TOKEN).split(text)
    if "<" in text or "&nbsp;" in text:
        parts = _with_styling_as_space(parts)
    words = " ".join(parts[1::2]).lower().replace("’", "'").split(" ") if len(parts) > 1 else []
    return parts, list(map(_MISSPELT.get, words, words))


def _with_styling_as_space(parts: Sequence[str]) -> list[str]:
    joined = [parts[0]]
    for token, space in zip(parts[1::2], parts[2::2], strict=True):
        if re.fullmatch(_STYLING, token):
            joined[-1] += token + space
        else:
            joined += [token, space]
    return joined


def _mentions(parts: Sequence[str], words: Sequence[str]) -> Iterator[tuple[int, GenderWord, str]]:
    """The position, entry and ending (such as 's) of each gendered word."""
    rewritable = _rewritable()
    for at, word in enumerate(words):
        stem = word if word in rewritable or "'" not in word else word.rpartition("'")[0]
        if stem not in rewritable:
            continue
        entry = rewritable[stem]
        if entry.kind == "title" and not _is_title(parts, at):
            continue
        if "ambiguous" in entry.tags and not _is_person(parts, words, at, entry):
            continue
        if (word == "man" and is_bare_verb(words, at)) or _is_a_thing(parts, words, at):
            continue
        if stem in _possessives() and owns_what_follows(words, _last_alternative(words, at)):
            entry = _possessives()[stem]
        yield at, entry, word[len(stem) :]


def _is_a_thing(parts: Sequence[str], words: Sequence[str], at: int) -> bool:
    """As in "mother tongue", and in "works in HE" and "the SHE policy", where no pronoun could stand."""
    if parts[2 * at + 1] in {"HE", "SHE", "HIS"} and at and parts[2 * at - 1].islower():
        return words[at - 1] in _DETERMINERS or (words[at] != "his" and words[at - 1] in {"in", "of", "into", "across"})
    return f"{words[at]}_{word_at(words, at + 1)}" in word_class("not_of_people")


def _is_person(parts: Sequence[str], words: Sequence[str], at: int, entry: GenderWord) -> bool:
    """Whether it is a person here: "the groom" and "a young king", but not "groom the backlog" or "Dr King"."""
    if entry.word in _IF_ADULT:
        return parts[2 * at + 1].islower()
    following = word_at(words, at + 1)
    is_degree = words[at].startswith("bachelor") and ("'" in words[at] or following in {"of", "in", "from"})
    is_modifier_or_verb = following in word_class("not_a_person_before") or following in _DETERMINERS
    if is_degree or is_modifier_or_verb or not parts[2 * at + 1].islower():
        return False
    for earlier in reversed(words[max(0, at - 1 - _MOST_ADJECTIVES) : at]):
        if earlier in _DETERMINERS:
            return True
        if earlier in word_class("function_words") or not is_word(earlier):
            break
    # In "bride and groom" the first has the determiner, if either does.
    return at > 1 and words[at - 1] == "and" and words[at - 2] == entry.counterpart


def _last_alternative(words: Sequence[str], at: int) -> int:
    """The position of the last pronoun in "his or her work", as what follows that one settles both."""
    joined = tuple(words[at + 1 : at + 3]) in {("or", "her"), ("or", "his"), ("/", "her"), ("/", "his")}
    return at + 2 if joined and words[at] != words[at + 2] else at


def _is_title(parts: Sequence[str], at: int) -> bool:
    """Whether it is a title here: "Ms Lee" and "Miss Lee", but not "MS Excel", "20 ms" or "miss Monday"."""
    title, after = parts[2 * at + 1], "".join(parts[2 * at + 2 : 2 * at + 6]).lstrip(". ")
    if title.lower() in {"mr", "mrs"} and not title.isupper():
        return True
    named = after[:1].isupper() or after[:1] in {"[", "{"}
    return named and (title.istitle() or (title in {"MR", "MRS"} and after[:2].isupper()))


def _describes_next(words: Sequence[str], at: int, entry: GenderWord) -> bool:
    """Whether it is an adjective before a noun, as in "a female engineer"."""
    if words[at] not in {"female", "male"} and (entry.gender != "nonbinary" or words[at] != entry.word):
        return False
    following = word_at(words, at + 1)
    return begins_phrase(following) or following == "["


def _as_one_pronoun(match: re.Match[str]) -> str:
    """Stands one pronoun in for "he or she", so that it becomes one "they"."""
    pair = " ".join(sorted(word.lower() for word in match.groups())) if match[1] else "he she"
    if "/" in match[0] and pair in {"herself him", "her himself"}:
        pair = "herself himself"
    return in_case_of(match[0].lstrip("("), _EITHER_AS_ONE[pair]) if pair in _EITHER_AS_ONE else match[0]


def _put(parts: list[str], at: int, word: str) -> None:
    old = parts[2 * at + 1]
    parts[2 * at + 1] = in_case_of(old, word.replace("'", "’") if "’" in old else word)
    _mend_article(parts, at, word)


def _drop(parts: list[str], words: Sequence[str], at: int) -> None:
    if parts[2 * at + 1].istitle():
        parts[2 * at + 3] = capital(parts[2 * at + 3])
    parts[2 * at + 1] = parts[2 * at + 2] = ""
    _mend_article(parts, at, words[at + 1])


def _mend_article(parts: list[str], at: int, following: str) -> None:
    if at and parts[2 * at - 1].lower() in {"a", "an"}:
        parts[2 * at - 1] = article_for(following, like=parts[2 * at - 1])


def in_case_of(old: str, word: str) -> str:
    if old.isupper() and len(old) > 1:
        return word.upper()
    return capital(word) if old[:1].isupper() else word
