"""What a word alone says of whether it is a name or a login, before any look at its sentence."""

import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from itertools import permutations
from typing import Literal

from evenhand.text.grammar import word_class
from evenhand.text.names import common_names, fold, is_english_word, look_up

PARTICLES = frozenset({"van", "von", "der", "de", "del", "di", "da", "la", "le", "bin", "al", "el"})
WORD = re.compile(
    r"(?![A-Z]\.)"  # An initial is no word, so that it does not part a title from its name.
    r"[^\W\d_]+"
    r"(?:-[^\W\d_]+|['’](?![sS]\b|d\b|ll\b)[^\W\d_]+)*"  # "Mary-Kate" and "O'Neil", but not the end of "Ana's"
)

# Bearers needed to be a name at sight. "Java" has 61, and "English" 469.
_BEARERS = 100
_BEARERS_IF_WORD = 8_000
_LOGIN_PARTS = re.compile(r"[._\d]+|(?<=[a-z]{3})(?=[A-Z][a-z]{2})")
_SURNAME_ENDINGS = ("ski", "ska", "wicz", "czyk", "enko", "ovich", "sson", "escu", "oglu", "poulos", "shvili")
_ABSTRACT = ("tion", "tions", "sion", "ment", "ments", "ity", "ness", "ship", "ance", "ive", "ous", "ful", "ics")


@lru_cache(maxsize=1 << 16)
def name_status(word: str) -> Literal["sure", "doubtful", "unlisted", "no"]:
    """Whether a word with a capital is a name. "Unlisted" is in neither the name table nor the dictionary."""
    lowered = word.lower()
    if lowered in word_class("doubtful_names") or lowered in word_class("surnames"):
        return "doubtful"
    if not may_be_surname(word) or lowered in word_class("pronouns") or lowered in word_class("things"):
        return "no"
    first = lowered.partition("-")[0]
    bearers = entry.count if (entry := look_up(lowered) or look_up(first)) else 0
    if all(map(is_english_word, lowered.split("-"))) or "'" in lowered[2:].replace("’", "'"):
        return "sure" if bearers >= _BEARERS_IF_WORD and first == lowered else "no"
    return "sure" if bearers >= _BEARERS else "unlisted"


@lru_cache(maxsize=1 << 16)
def is_name_in_any_case(word: str) -> bool:
    """Whether a word is so common a given name that it needs no capital."""
    needs_capital = word.lower() in word_class("capital_names")
    return not needs_capital and fold(word) in _common_names() and name_status(word) == "sure"


def is_common_name(word: str) -> bool:
    """Whether many bear it as a given name, though it may be a word or a place too."""
    return fold(word) in _common_names() and name_status(word) != "no"


@cache
def _common_names() -> frozenset[str]:
    return frozenset(entry.name for entry in common_names(_BEARERS_IF_WORD))


@lru_cache(maxsize=1 << 16)
def is_only_a_name(word: str) -> bool:
    """Whether someone bears this name, however few, or it ends as only a surname does, and it is no other word."""
    return len(word) > 3 and is_no_word(word) and (look_up(word) is not None or word.lower().endswith(_SURNAME_ENDINGS))


@lru_cache(maxsize=1 << 16)
def is_ordinary(word: str) -> bool:
    """Whether it is in plain lower case, and no name at sight. Most words are, and need no further look."""
    return word.isascii() and word.islower() and not is_name_in_any_case(word) and not is_only_a_name(word)


def is_shouted_name(word: str) -> bool:
    """Whether a word in capitals is a rare name. A shorter one is more often an abbreviation."""
    return len(word) > 6 and is_only_a_name(word)


def is_no_word(word: str) -> bool:
    """Whether it is neither in the dictionary nor a listed tool, place or the like."""
    return name_status(word) in {"sure", "unlisted"} and not is_english_word(word)


@lru_cache(maxsize=1 << 16)
def may_be_surname(word: str) -> bool:
    lowered = word.lower()
    return len(word) > 1 and lowered not in word_class("not_names") and lowered not in word_class("function_words")


def may_name_a_person(word: str) -> bool:
    """Whether it could be a surname that stands alone: "Crumb", but not "Finance", "Expectations" or "Good"."""
    lowered = word.lower()
    if any(lowered in word_class(name) for name in ("things", "pronouns", "complements", "adverbs")):
        return False
    return word.istitle() and may_be_surname(word) and not (lowered.endswith(_ABSTRACT) and is_english_word(word))


@lru_cache(maxsize=1 << 12)
def is_login(word: str) -> bool:
    """Whether it is made of a name, as "Sarah_Jones", "SarahJones", "sarah.jones" and "sjones2" are."""
    first, *rest = [part for part in _LOGIN_PARTS.split(word) if part]
    if not rest:
        numbered = word[-1].isdigit() and len(first) > 3
        return numbered and (name_status(first) == "sure" or (is_no_word(first) and _is_surname(first[1:].lower())))
    if len(first) == 1:
        return word.islower() and _is_surname(rest[-1])
    if first.islower() and word.isalpha() and is_name_in_any_case(rest[-1]):
        # "#teamSarah".
        return True
    if name_status(first) == "doubtful":
        return _is_surname(rest[-1])
    # In "Thanks Sarah.Good work" a space is missing.
    return name_status(first) == "sure" and ("." not in word or _is_surname(rest[-1]) or is_no_word(rest[-1]))


def _is_surname(word: str) -> bool:
    return word.lower() in word_class("surnames") or is_only_a_name(word)


def name_parts(names: Iterable[str]) -> set[str]:
    """The folded words of some full names. "Min-jun" also gives "minjun", and "Lloyd-Smith" each of its halves."""
    words = [word for name in names for word in WORD.findall(name) if len(word) > 1]
    parts = {fold(word) for word in words}
    for word in words:
        if not word.isalpha():
            parts.add(re.sub(r"\W", "", fold(word)))
            parts.update(fold(half) for half in word.split("-") if len(half) > 1)
    return parts - PARTICLES


def logins_of(parts: Collection[str]) -> set[str]:
    """The logins that firms make of a name's folded words, without dots or digits: "jsmith", "smithj", "janesmith"."""
    made = set()
    for one, other in permutations(parts, 2):
        made |= {one + other, one[0] + other, other + one[0]}
    return {login for login in made if len(login) > 3}
