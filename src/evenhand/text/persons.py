"""The one masker of people's names, addresses and handles: in one text, or in a corpus in order to leave them out."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from string import digits

import polars as pl

from evenhand.text.addresses import HANDLE_MASK, mask_addresses
from evenhand.text.cv_things import things_in
from evenhand.text.grammar import word_class
from evenhand.text.lexicons import themes
from evenhand.text.name_places import BARE_TITLES, NameContext
from evenhand.text.name_words import (
    is_login,
    is_name_in_any_case,
    is_no_word,
    is_only_a_name,
    is_ordinary,
    is_shouted_name,
    logins_of,
    may_name_a_person,
    name_parts,
    name_status,
)
from evenhand.text.names import fold, is_english_word
from evenhand.text.tokens import CAPITALISED, ODD_APOSTROPHE

__all__ = ["MASK", "is_name_in_any_case", "mask_names", "names_in"]

MASK = "[NAME]"

# The shapes of logins: "sarah_jones", "sjones2", "SarahJones".
_LOGIN = r"[A-Za-z]+(?:[._][A-Za-z]+){1,2}[0-9]*|[A-Za-z]{4,}[0-9]+|[A-Z][a-z]{2,}[A-Z][a-z]{2,}"
_LOGIN_SIGN = re.compile(r"[a-z][A-Z]|[A-Za-z](?:[\d_]|\.[A-Za-z])")
_MAY_BE_LOGIN = re.compile(r"\b[A-Za-z]+(?:[._][A-Za-z]+){0,2}\d*\b")
_CALLED_LOGIN = re.compile(r"\b((?:login|username|user name|user id|handle:)(?::| is| was|) )([a-z][\w.-]*\w)", re.I)
_ODD_APOSTROPHE = re.compile(ODD_APOSTROPHE)
_SAYING = ("says", "said", "finds", "thinks", "feels", "agrees", "told")
_CAPITALISED_PHRASE = (
    r"(?: (?:to|by|with|from|for|under|and|told|asked|thanks) )?"
    rf"\b{CAPITALISED}(?:\.? {CAPITALISED})*(?:['’]s\b| (?:is|has|was|{'|'.join(_SAYING)})\b)?"
)
_LOWER_CASE_OBJECT = r" (?:by|with|to|from|told|asked) \p{Ll}{4,}"
_MOST_KNOWN_WORDS = 12


def mask_names(text: str, known: Iterable[str] = (), *, wary: bool = True, is_cv: bool = False) -> str:
    """The text with each name, and any gendered title before it, as [NAME], and each address or login masked too.

    Args:
        text: A word found to be a name is masked all through it.
        known: The names of whoever it is about. They are masked in any case, whatever the name table says.
        wary: Also mask whatever else could be a name, such as a product's. Text that must keep its meaning is not wary.
        is_cv: Leave its places, schools, employers and tools.
    """
    # An accent saved apart from its letter would end the word.
    text, *known = (unicodedata.normalize("NFC", part) for part in (text, *known))
    if any(sign in text for sign in "&™´`ʼ"):
        text = _ODD_APOSTROPHE.sub(r"'\1", text)
    given = name_parts(known)
    passage = NameContext(_without_logins(mask_addresses(text), given), wary=wary, is_cv=is_cv)
    spans: list[list[int]] = []
    for at in _named(passage, given):
        if spans and passage.is_within_name(spans[-1][1], at):
            spans[-1][1] = passage.end(at)
        else:
            spans.append([passage.start_of_name(at), passage.end(at)])
    edges = [0, *(edge for span in spans for edge in span), len(passage.text)]
    return MASK.join(passage.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _without_logins(text: str, given: Collection[str]) -> str:
    made = logins_of(given) if 0 < len(given) <= _MOST_KNOWN_WORDS else set()

    def masked(found: re.Match[str]) -> str:
        word = found[0]
        plain = word.lower().rstrip(digits).replace(".", "").replace("_", "")
        own = word[-1].isdigit() if plain in given else plain in made and not is_english_word(word)
        return HANDLE_MASK if own or (not _is_plain(word) and is_login(word)) else word

    lowered, runs = text.lower(), text.split(" ")
    if any(login in lowered for login in made):
        text = _MAY_BE_LOGIN.sub(masked, text)
    elif odd := [at for at, run in enumerate(runs) if not ((run.isalpha() and run.islower()) or _is_plain(run))]:
        for at in odd:
            runs[at] = _MAY_BE_LOGIN.sub(masked, runs[at])
        text = " ".join(runs)
    if "login" in lowered or "user" in lowered or "handle:" in lowered:
        text = _CALLED_LOGIN.sub(_mask_if_no_word, text)
    return text


@lru_cache(maxsize=1 << 16)
def _is_plain(run: str) -> bool:
    """Whether no digit, dot, underscore or capital is joined on to its letters, as in a login."""
    return not _LOGIN_SIGN.search(run)


def _mask_if_no_word(found: re.Match[str]) -> str:
    return found[1] + HANDLE_MASK if is_no_word(found[2]) else found[0]


def _named(passage: NameContext, given: Collection[str]) -> Iterator[int]:
    """The position of each word that is a name."""
    things = things_in(passage) if passage.is_cv else set(filter(passage.is_date, passage.capitalised))
    found, last = _capitalised_names(passage, given, things), -9
    names, titled = {*found, *given}, not BARE_TITLES.isdisjoint(passage.spelt)
    for at, spelt in enumerate(passage.spelt):
        if is_ordinary(spelt) and spelt not in names and last != at - 1 and not (titled and passage.after_title(at)):
            continue
        word = fold(spelt)
        if spelt[0].isupper():
            named = word in given or (word in found and not passage.names_a_thing(at))
            named = named and at not in things and not passage.in_everyday_use(at)
        elif is_name_in_any_case(spelt):
            named = True
        elif word in given:
            beside_name = (last == at - 1 and passage.before(at) != "") or fold(passage.after(at)) in given
            named = is_no_word(word) or passage.is_used_as_name(at, beside_name, capitalised_elsewhere=word in found)
        elif word in found:
            named = is_no_word(word)
        else:
            is_possible = last == at - 1 or is_only_a_name(spelt) or titled
            named = is_possible and passage.is_name_in_lower_case(at, after_name=last)
        if named:
            last = at
            yield at


def _capitalised_names(passage: NameContext, given: Collection[str], things: Collection[int]) -> set[str]:
    found, last = set[str](), -9
    for at in passage.capitalised:
        if at in things:
            continue
        word = fold(passage.spelt[at])
        own = bool(given) and (word in given or passage.is_short_for(at, given))
        other = word in found or passage.is_name(at, after_name=last) or passage.continues(at, last)
        if own or (other and not passage.names_a_thing(at)):
            found.add(word)
            last = at
    return found


def names_in(texts: pl.Series, spared: Iterable[str] = ()) -> list[str]:
    """The words that are, or may be, names or logins in a corpus, as `tokenize` takes them. It errs towards too many.

    Args:
        texts: The corpus.
        spared: Words and phrases that are being counted, and so are names only where that is sure. So are the themes'.
    """
    texts = texts.str.normalize("NFC")
    counted = {word for form in chain(spared, *themes().values()) for word in form.lower().split()}
    # In other languages the dictionary is no help, and German gives every noun a capital.
    doubted = texts.filter(~texts.str.contains(r"\b(?:the|and|with|his|[Ss]he|[Tt]hey|very)\b"))
    foreign = doubted.filter(
        doubted.str.contains(rf"\b(?:{'|'.join(word_class('foreign_words'))})\b|[\p{{L}}--\p{{Latin}}]")
    )
    english = texts.filter(~texts.is_in(foreign.implode())) if len(foreign) else texts
    votes: Counter[str] = Counter()
    for some, is_english in ((english, True), (foreign, False)):
        for phrase, uses in _uses(some, _CAPITALISED_PHRASE):
            for word, vote in _votes(phrase, counted, is_english=is_english):
                votes[word] += vote * uses
    objects = {phrase.split()[-1] for phrase, _ in _uses(english, _LOWER_CASE_OBJECT)} - counted
    logins = [word for word, _ in _uses(texts, _LOGIN) if is_login(word)]
    return sorted(
        {word for word, lead in votes.items() if lead > 0}
        | set(filter(is_only_a_name, objects))
        | {login.lower() if login.isalnum() else login for login in logins}
    )


def _uses(texts: pl.Series, pattern: str) -> Iterator[tuple[str, int]]:
    return texts.str.extract_all(pattern).explode().drop_nulls().alias("found").value_counts().iter_rows()


def _votes(phrase: str, counted: Collection[str], *, is_english: bool) -> Iterator[tuple[str, int]]:
    """Each word with a capital in a phrase, with 1 if it is a name there and -1 if it is not.

    A name that is no other word is given in lower case too.
    """
    passage, last, after_cue = NameContext(phrase), -9, phrase[0] == " "
    for at in passage.capitalised:
        word = passage.spelt[at]
        status, is_counted = name_status(word), word.lower() in counted
        subject = at == passage.capitalised[-1] and passage.end(at) < len(phrase)
        sure = status == "sure" or passage.continues(at, last) or bool(passage.title_before(at))
        is_cased = not word.isupper() or is_shouted_name(word)
        rare = status == "unlisted" and not is_counted and is_cased and (is_english or subject)
        placed = after_cue or (subject and phrase.endswith(_SAYING))
        possible = status == "doubtful" or (placed and not is_counted and may_name_a_person(word))
        if sure or rare:
            last = at
            if is_english and is_no_word(word) and not is_counted and (at or is_only_a_name(word)):
                yield word.lower(), 1
        # A dictionary word must be a surname most of the time: one "Thanks John Great work" proves nothing.
        if sure or rare or possible:
            yield word, 1
        elif status == "no":
            yield word, -1
