"""People's names in workplace text: found in one text in order to mask them, or in a corpus to leave them out."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

import polars as pl

from evenhand.text.grammar import is_adverb, word_class
from evenhand.text.names import is_english_word, look_up
from evenhand.text.tokens import CAPITALISED

MASK = "[NAME]"

# Bearers needed to be a name at sight. "Java" has 61, and "English" 469.
_BEARERS = 100
_BEARERS_IF_WORD = 8_000
_GENDERED_TITLES = frozenset({"mr", "mrs", "ms", "miss", "mx", "mister", "sir", "madam", "dame", "frau", "herr", "mme"})
_PARTICLES = frozenset({"van", "von", "der", "de", "del", "di", "da", "la", "le", "bin", "al", "el"})
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+|['’](?![sS]\b|d\b|ll\b)[^\W\d_]+)*")
_NEXT_WORDS = re.compile(r"(['’]s\b)?((?: \w+(?:['’]t)?){0,3})")


@lru_cache(maxsize=1 << 16)
def name_status(word: str) -> Literal["sure", "doubtful", "unlisted", "no"]:
    """Whether a word with a capital is a given name. "Unlisted" is in neither the name table nor the dictionary."""
    lowered = word.lower()
    if lowered in word_class("doubtful_names"):
        return "doubtful"
    if len(word) < 2 or any(lowered in word_class(name) for name in ("not_names", "function_words", "pronouns")):
        return "no"
    first = lowered.partition("-")[0]
    bearers = entry.count if (entry := look_up(lowered) or look_up(first)) else 0
    if all(map(is_english_word, lowered.split("-"))) or "'" in lowered[2:].replace("’", "'"):
        return "sure" if bearers >= _BEARERS_IF_WORD and first == lowered else "no"
    return "sure" if bearers >= _BEARERS else "unlisted"


def is_name_in_any_case(word: str) -> bool:
    return name_status(word) == "sure" and (entry := look_up(word)) is not None and entry.count >= _BEARERS_IF_WORD


def mask_names(text: str, known: Iterable[str] = ()) -> str:
    """The text with each person's name, and any gendered title before it, as [NAME].

    A word found to be a name is masked all through the text. So is each word of `known`, the names of whoever the text
    is about, whatever the name table says.
    """
    words = list(_WORD.finditer(text))
    given = {word.lower() for name in known for word in _WORD.findall(name) if len(word) > 1} - _PARTICLES
    capitals = [at for at, word in enumerate(words) if word[0][0].isupper()]
    names = {words[at][0].lower() for at in capitals if _is_name(text, words, at)} | given
    for at in capitals:
        before = at - 1 - (words[at - 1][0] in _PARTICLES or len(words[at - 1][0]) == 1)
        if before >= 0 and _continues(text, words[before], words[at], names):
            names.add(words[at][0].lower())
    spans: list[list[int]] = []
    for at, word in enumerate(words):
        lowered = word[0].lower()
        if word[0][0].isupper():
            if lowered not in names or (lowered == "may" and not _is_name(text, words, at)):
                continue
        elif not (is_name_in_any_case(lowered) or (lowered in given and name_status(lowered) in {"sure", "unlisted"})):
            continue
        titled = _title_before(text, words, at) in _GENDERED_TITLES
        if spans and re.fullmatch(rf" (?:\w\.? |(?:{'|'.join(_PARTICLES)}) )*", text[spans[-1][1] : word.start()]):
            spans[-1][1] = word.end()
        else:
            spans.append([words[at - titled].start(), word.end()])
    for start, end in reversed(spans):
        text = text[:start] + MASK + text[end:]
    return text


def names_in(texts: pl.Series) -> list[str]:
    """The words with a capital that are, or may be, names in a corpus. It errs towards too many."""
    phrases = texts.str.extract_all(rf"\b{CAPITALISED}(?:\.? {CAPITALISED})*(?:['’]s\b| (?:is|has|was)\b)?")
    names: set[str] = set()
    for phrase in phrases.explode().drop_nulls().unique():
        words = [word for word in _WORD.finditer(phrase) if word[0][0].isupper()]
        after_name = False
        for at, word in enumerate(words):
            status = name_status(word[0])
            subject = status == "unlisted" and word[0].istitle() and word is words[-1] and word.end() < len(phrase)
            surname = after_name and phrase[word.start() - 2] != "." and _may_be_surname(word[0])
            after_name = status == "sure" or subject or surname or bool(_title_before(phrase, words, at))
            if after_name or status == "doubtful":
                names.add(word[0])
    return sorted(names)


def _is_name(text: str, words: list[re.Match[str]], at: int) -> bool:
    word = words[at]
    if _title_before(text, words, at):
        return True
    status = name_status(word[0])
    if status == "no" or text[word.start() - 1 : word.start()] in {"[", "{"}:
        return False
    if word[0].isupper() and not text.isupper():
        return status == "sure" and len(word[0]) > 3 and is_name_in_any_case(word[0])
    if status == "sure":
        return True
    possessive, following = _NEXT_WORDS.match(text, word.end()).groups()  # type: ignore[union-attr]
    verb = next((later for later in following.split() if not is_adverb(later)), "")
    acts = verb.endswith("s") and {verb[:-1], verb[:-2]} & (word_class("verbs") | word_class("noun_verbs"))
    is_subject = acts or possessive or verb in {"is", "was", "has", "had", "can", "should", "did", "isn't", "doesn't"}
    opens_sentence = at == 0 or bool(re.search(r"[.!?:\n•]", text[words[at - 1].end() : word.start()]))
    if status == "unlisted":
        return word[0].istitle() and (bool(acts and opens_sentence) or (at == 0 and bool(is_subject or verb.istitle())))
    if opens_sentence:
        return bool(is_subject or verb.endswith("ed") or (verb.istitle() and _may_be_surname(verb)))
    dated = word[0] in {"April", "May", "June", "August"} and not (is_subject and words[at - 1][0] not in {"in", "of"})
    return not dated and not words[at - 1][0].istitle() and words[at - 1][0] not in {"in", "the", "a", "at"}


def _title_before(text: str, words: list[re.Match[str]], at: int) -> str | None:
    if at == 0 or not (before := words[at - 1])[0].istitle():
        return None
    title, gap = before[0].lower(), text[before.end() : words[at].start()]
    is_title = title in _GENDERED_TITLES or title in word_class("plain_titles")
    joined = gap == " " or (gap in {".", ". "} and len(title) <= 4 and title not in {"miss", "sir"})
    return title if is_title and joined and _may_be_surname(words[at][0]) else None


def _continues(text: str, before: re.Match[str], word: re.Match[str], names: set[str]) -> bool:
    """Whether a word is the surname of the name before it."""
    gap = text[before.end() : word.start()]
    adjacent = gap == " " or bool(re.fullmatch(r" (?:[A-Z]\.?|[a-z]{2,3}) ", gap) and gap.strip() != "a")
    cased = not word[0].isupper() or (before[0].isupper() and name_status(word[0]) != "no")
    return adjacent and cased and before[0][0].isupper() and before[0].lower() in names and _may_be_surname(word[0])


def _may_be_surname(word: str) -> bool:
    return len(word) > 1 and not any(word.lower() in word_class(name) for name in ("not_names", "function_words"))
