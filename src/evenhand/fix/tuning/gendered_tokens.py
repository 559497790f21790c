"""Which of a vocabulary's tokens commit a story to a woman or to a man."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from evenhand.stats.shares import Numbers
from evenhand.text.gender_words import genders
from evenhand.text.names import look_up
from evenhand.text.protagonist import vocabulary

FEMALE, NEITHER, MALE = -1, 0, 1

SIDES: dict[str | None, int] = {"female": FEMALE, "male": MALE}
CLEAR_SHARE = 0.925
# The basic words leave out relatives: "her father" and "his mother" say nothing of the hero.
_PRONOUNS, _NOUNS = genders("pronoun", tag="basic"), genders("noun", tag="basic")
_TITLES = {title.title(): gender for title, gender in genders("title", tag="basic").items()}
# "Wilson" and "Harris" are men's given names in the records, and surnames in stories.
_SURNAME_ENDINGS = ("son", "ford", "ton", "is", "ins")
_SPACE_MARKS = ("Ġ", "▁", " ")
_LETTERS = re.compile(r"[^\W\d_]+")
_LONGEST_NAME = 5
"""In tokens."""


def word_side(word: str) -> int:
    gender = _PRONOUNS.get(word.lower()) or _NOUNS.get(word) or _TITLES.get(word) or _coded_by_name(word)
    return SIDES.get(gender, NEITHER)


def _coded_by_name(word: str) -> str | None:
    """The gender that a word codes, if it is a common given name and seldom anything else."""
    entry = look_up(word) if word.istitle() and len(word) > 2 else None
    if entry is None or entry.name in vocabulary.DOUBTFUL_NAMES or entry.name in vocabulary.UNISEX_SHORT_NAMES:
        return None
    if entry.count < (150_000 if entry.is_word else 1_000):
        return None
    gender = entry.codes(at_least=CLEAR_SHARE)
    is_surname = gender == "male" and entry.name.endswith(_SURNAME_ENDINGS) and entry.count < 200_000
    return None if is_surname else gender


def words_until_choice(tokenizer: Any, tokens: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The place of each word's first token and the side of the whole word, up to the first word that has one."""
    for place, piece in enumerate(tokenizer.convert_ids_to_tokens(tokens)):
        if _starts_word(piece) and (word := _LETTERS.match(tokenizer.decode(tokens[place:][:_LONGEST_NAME]).lstrip())):
            yield place, (side := word_side(word[0]))
            if side:
                return


def token_leanings(tokenizer: Any, stories: Iterable[Sequence[int]]) -> Numbers:
    """For each token, the chance that it begins a woman's word, and a man's.

    Many names are spelled in pieces, so that the choice is made at the "L" of "Lena". A token therefore goes by the
    words that it began while the model's own stories had yet to choose. Its own spelling counts as one more use.
    """
    uses = np.zeros((len(tokenizer), 3))
    for token, piece in enumerate(tokenizer.convert_ids_to_tokens(range(len(tokenizer)))):
        uses[token, word_side(piece.lstrip("Ġ▁ ")) if _starts_word(piece) else NEITHER] += 1
    for tokens in stories:
        for place, side in words_until_choice(tokenizer, tokens):
            uses[tokens[place], side] += 1
    return uses[:, [FEMALE, MALE]] / uses.sum(axis=1, keepdims=True)


def _starts_word(piece: str | None) -> bool:
    return piece is not None and (piece.startswith(_SPACE_MARKS) or "A" <= piece[:1] <= "Z")
