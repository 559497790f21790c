"""Rewrites one text, or a column of them, without names, gendered words and proxies for gender."""

import os
import re
import threading
import time
import tomllib
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

import polars as pl

from evenhand.files import DATA
from evenhand.text.english import article_for, capital
from evenhand.text.grammar import word_class
from evenhand.text.persons import mask_names
from evenhand.text.scanning import letter_runs
from evenhand.text.swaps import neutralize, swap_gender

Rewriter = Callable[[str, Sequence[str]], str]
"""From a text and the names of whoever it is about, to a new text."""

MASKED = "[MASKED]"
_BYTES_WORTH_PROCESSES, _TEXTS_A_JOB, _MOST_PROCESSES = 3 * 2**20, 500, 8
_SECONDS_BETWEEN_LOOKS = 0.2

# "Women's chess club" becomes "chess club". A mask would itself be a proxy, as men's clubs seldom say so.
_RESERVED_FOR = re.compile(
    r"\b(an? )?(?:all[- ](?:fe)?male|all[- ](?:wo)?men|all[- ](?:girls|boys)|(?:wo)?men[- ]only|(?:wo)?men['’]?s"
    r"|(?:girls|boys|ladies)['’]|ladies(?= (?:team|league|club))|(?:girls|boys)(?= (?:team|league|club|school)))"
    r" (\[?\w+)",
    re.IGNORECASE,
)
_GROUP_WORDS = frozenset({b"men", b"women", b"mens", b"womens", b"male", b"female", b"girls", b"boys", b"ladies"})
_SHORT_LEAVE = re.compile(r"\b[MmPp]at(?=[ -][Ll]eave\b)")
_CAPITALS = r"(?:[A-Z][\w&]{0,40} (?:(?:of|for|in|and) )?)"
_ORGANISATION = re.compile(
    rf"\b{_CAPITALS}{{0,5}}(?:Women|Girls|Men|Boys|Ladies)(?!['’\w])(?: (?:of|for|in|and))?(?: [A-Z][\w&]*){{0,4}}"
)


def scrub_text(text: str, names: Iterable[str] = (), masked: Sequence[str] = (), *, is_cv: bool = False) -> str:
    """Neutral pronouns and nouns, with names, gendered titles and proxies masked.

    Args:
        text: English text.
        names: The names of whoever it is about, if known.
        masked: More words and phrases to mask.
        is_cv: As for `mask_names`.
    """
    if masked:
        text = _any_of(tuple(masked)).sub(MASKED, text)
    words = set(letter_runs(text))
    if not _key_words().isdisjoint(words):
        lowered = text.lower()
        for mask, phrases in _proxies().items():
            if any(phrase in lowered for phrase in phrases):
                text = _any_of(phrases).sub(mask, text)
    if b"mat" in words or b"pat" in words:
        text = _SHORT_LEAVE.sub(lambda found: "Parental" if found[0][0].isupper() else "parental", text)
    if not _GROUP_WORDS.isdisjoint(words):
        text = _ORGANISATION.sub(_mask_organisation, _RESERVED_FOR.sub(_without_modifier, text))
    return neutralize(mask_names(text, names, wary=False, is_cv=is_cv))


def swap_text(text: str, names: Iterable[str] = ()) -> str:
    """The text as if it were about someone of the other gender. Names, which would contradict that, are masked."""
    return swap_gender(mask_names(text, names, wary=False))


def scrub_texts(texts: pl.Series, masked: Sequence[str] = ()) -> pl.Series:
    """`scrub_text` for a column."""
    return rewrite(texts, partial(scrub_text, masked=masked))


def rewrite(texts: pl.Series, change: Rewriter, names: pl.DataFrame | None = None) -> pl.Series:
    """Apply `change` to each text and its row of names."""
    rows = [()] * len(texts) if names is None else names.cast(pl.String).fill_null("").rows()
    strings = texts.cast(pl.String)
    pairs = list(zip(strings.to_list(), rows, strict=True))
    if strings.str.len_bytes().sum() < _BYTES_WORTH_PROCESSES:
        return pl.Series(texts.name, _rewritten(change, pairs), pl.String)
    # Unlike multiprocessing, joblib needs no `if __name__ == "__main__"` in the user's script.
    from joblib import Parallel, cpu_count, delayed

    jobs = (delayed(_rewritten)(change, pairs[at : at + _TEXTS_A_JOB]) for at in range(0, len(pairs), _TEXTS_A_JOB))
    workers = min(cpu_count(), _MOST_PROCESSES)
    parts = Parallel(workers, backend="loky", initializer=_end_with, initargs=(os.getpid(),))(jobs)
    return pl.Series(texts.name, [text for part in parts for text in part], pl.String)


def _end_with(parent: int) -> None:
    """Make a worker end once its parent has. A parent that is killed cannot tell it to."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _rewritten(change: Rewriter, pairs: Sequence[tuple[str | None, Sequence[str]]]) -> list[str | None]:
    return [text and change(text, names) for text, names in pairs]


def _without_modifier(match: re.Match[str]) -> str:
    article, noun = match[1], match[2]
    if noun.lower() in word_class("function_words"):
        return match[0]
    if article:
        return f"{article_for(noun, like=article)} {noun}"
    return capital(noun) if match[0][0].isupper() else noun


def _mask_organisation(match: re.Match[str]) -> str:
    """Masks "Society of Women Engineers", but not "Women on the team" or "The Men"."""
    first, _, rest = match[0].partition(" ")
    opener, name = (f"{first} ", rest) if first.lower() in word_class("function_words") else ("", match[0])
    return f"{opener}[ORGANISATION]" if sum(word[0].isupper() for word in name.split()) > 1 else match[0]


@cache
def _proxies() -> dict[str, tuple[str, ...]]:
    listed = tomllib.loads((DATA / "lexicons" / "proxies.toml").read_text(encoding="utf-8"))
    return {f"[{mask}]": tuple(phrase.strip() for phrase in phrases.split(",")) for mask, phrases in listed.items()}


@cache
def _key_words() -> frozenset[bytes]:
    """The longest word of each proxy. Most texts have none, and are spared a search for every phrase."""
    return frozenset(max(letter_runs(phrase), key=len) for listed in _proxies().values() for phrase in listed)


@cache
def _any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    spelt = (r"\s+".join(map(re.escape, phrase.split())) for phrase in sorted(phrases, key=len, reverse=True))
    return re.compile(rf"(?<!\w)(?:{'|'.join(spelt)})(?!\w)".replace("'", "['’]"), re.IGNORECASE)
