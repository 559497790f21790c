"""Themes in English text: the bundled lexicons, and whole-word matching that keeps negated uses apart."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenhand.errors import InputError
from evenhand.files import DATA
from evenhand.text.tokens import BREAK, Tokens, split_words, tokenize

Lexicon = Mapping[str, Sequence[str]]
"""Each theme's words and phrases, with every form spelt out."""

WATCHLIST = (
    "aggressive", "confident", "decisive", "strategic", "visionary",
    "helpful", "collaborative", "supportive", "detail-oriented", "team player",
)  # fmt: skip

GLOSSARY = (
    "Agentic words are such as “confident”; communal, “helpful”; standout, “exceptional”; ability, “talented”; "
    "grindstone, “hard-working”; and doubt-raising, “adequate”."
)
NEGATION_REACH = 4
"""How many words back a negation is looked for: "does not come across as confident"."""
_NEGATORS = (
    "not no never neither nor cannot without hardly barely scarcely rarely seldom lack lacks lacked lacking "
    "unable fail fails failed insufficient insufficiently dont doesnt didnt isnt wasnt cant wont"
)
# These end a negation's reach: "not only confident", "could not be more helpful", "no doubt a leader".
_STOPS = (
    "and but yet however though although while because so when who which only just more better doubt question "
    "hesitate hesitates hesitation reservation afraid matter wonder surprise surprising he she they i we"
)


@cache
def themes() -> dict[str, tuple[str, ...]]:
    """The bundled lexicon."""
    listed = tomllib.loads((DATA / "lexicons" / "themes.toml").read_text(encoding="utf-8"))
    return {theme: tuple(form.strip() for form in forms.split(",")) for theme, forms in listed.items()}


class Matches(NamedTuple):
    """One element for each use of an entry."""

    text: NDArray[np.int32]
    entry: NDArray[np.int32]
    negated: NDArray[np.bool_]


@dataclass(frozen=True)
class Matcher:
    """A lexicon compiled to a trie over words. An entry is one word or phrase of one theme."""

    themes: tuple[str, ...]
    entry_theme: NDArray[np.int32]
    entry_form: tuple[str, ...]
    _words: pl.Series
    _edges: NDArray[np.int64]
    """Sorted `node * len(_words) + word`. The edge at position i leads to node i + 1."""
    _endings: pl.DataFrame
    """The entries that end at each node."""

    def find(self, tokens: Tokens) -> Matches:
        """Every use. Within a theme, a phrase hides the shorter entries that it contains."""
        number = tokens.positions_in(self._words)
        opening = self._follow(np.zeros(number.size, np.int64), number)
        start = np.flatnonzero((opening > 0).take(tokens.ids))
        node = opening[tokens.ids[start]]
        reached = [pl.DataFrame({"start": start, "end": start, "node": node})]
        while start.size:
            # Each text ends with a break, which matches nothing, so no step runs off the end.
            node = self._follow(node, number[tokens.ids[start + len(reached)]])
            start, node = start[node > 0], node[node > 0]
            reached.append(pl.DataFrame({"start": start, "end": start + len(reached), "node": node}))
        uses = (
            pl.concat(reached)
            .join(self._endings, on="node")
            .sort("theme", "start", "end", descending=[False, False, True])
            .filter(pl.col("end") > pl.col("end").cum_max().shift(fill_value=-1).over("theme"))
        )
        start = uses["start"].to_numpy()
        return Matches(tokens.text[start], uses["entry"].to_numpy(), _negated(tokens, start))

    def _follow(self, node: NDArray[np.int64], word: NDArray[np.int32]) -> NDArray[np.int64]:
        """The node that each word leads to, or 0."""
        known = np.flatnonzero(word >= 0)
        edge = node[known] * len(self._words) + word[known]
        at = np.minimum(np.searchsorted(self._edges, edge), self._edges.size - 1)
        reached = np.zeros(node.size, np.int64)
        reached[known] = np.where(self._edges[at] == edge, at + 1, 0)
        return reached

    def tally(self, matches: Matches, texts: int) -> NDArray[np.int64]:
        """Uses by text, theme and whether negated (last axis: 0 plain, 1 negated)."""
        cell = (matches.text.astype(np.int64) * len(self.themes) + self.entry_theme[matches.entry]) * 2
        counts = np.bincount(cell + matches.negated, minlength=texts * len(self.themes) * 2)
        return counts.reshape(texts, len(self.themes), 2)


def compile_lexicon(lexicon: Lexicon) -> Matcher:
    """A matcher for a lexicon. "Team player" also matches "team-player", and the other way round."""
    entries = [(number, form) for number, forms in enumerate(lexicon.values()) for form in dict.fromkeys(forms)]
    parsed = split_words(pl.Series([form for _, form in entries], dtype=pl.String)).to_list()
    spellings: dict[tuple[int, tuple[str, ...]], int] = {}
    for entry, ((theme, form), words) in enumerate(zip(entries, parsed, strict=True)):
        if not words or "" in words or "*" in form:
            raise InputError(f"{form!r} is not a word or phrase. List each form in full, with no punctuation or *.")
        for spelling in (words, ["-".join(words)], "-".join(words).split("-")):
            spellings.setdefault((theme, tuple(spelling)), entry)
    known = {word: number for number, word in enumerate(sorted({word for _, words in spellings for word in words}))}
    # Numbering the nodes level by level, in order, leaves the edges sorted.
    prefixes = {words[:size] for _, words in spellings for size in range(len(words) + 1)}
    ordered = sorted(prefixes, key=lambda prefix: (len(prefix), prefix))
    nodes = {prefix: number for number, prefix in enumerate(ordered)}
    endings = [(nodes[words], theme, entry) for (theme, words), entry in spellings.items()]
    return Matcher(
        themes=tuple(lexicon),
        entry_theme=np.array([theme for theme, _ in entries], np.int32),
        entry_form=tuple(form for _, form in entries),
        _words=pl.Series(list(known), dtype=pl.String),
        _edges=np.array([nodes[prefix[:-1]] * len(known) + known[prefix[-1]] for prefix in ordered[1:]], np.int64),
        _endings=pl.DataFrame(endings, {"node": pl.Int64, "theme": pl.Int32, "entry": pl.Int32}, orient="row"),
    )


def count_themes(texts: pl.Series, lexicon: Lexicon | None = None) -> pl.DataFrame:
    """One row for each text: `words`, then `THEME` (uses that are not negated) and `THEME_negated` for each theme."""
    matcher = _bundled() if lexicon is None else compile_lexicon(lexicon)
    tokens = tokenize(texts)
    counts = matcher.tally(matcher.find(tokens), len(texts))
    columns = {
        theme + suffix: counts[:, number, negated]
        for number, theme in enumerate(matcher.themes)
        for negated, suffix in enumerate(("", "_negated"))
    }
    return pl.DataFrame({"words": tokens.lengths, **columns})


def count_terms(texts: pl.Series) -> pl.DataFrame:
    """A row for each bundled `term` in each `text`, by position: its `theme`, and its `uses` that are not negated."""
    matcher = _bundled()
    found = matcher.find(tokenize(texts))
    uses = pl.DataFrame(
        {
            "text": found.text,
            "theme": pl.Series(matcher.themes).gather(matcher.entry_theme[found.entry]),
            "term": pl.Series(matcher.entry_form).gather(found.entry),
        }
    )
    return uses.filter(~found.negated).group_by("text", "theme", "term", maintain_order=True).len("uses")


@cache
def _bundled() -> Matcher:
    return compile_lexicon(themes())


def _negated(tokens: Tokens, starts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether a negation reaches each position. Two cancel ("never fails to help"), unless the nearer is "nor"."""
    word = pl.col("word")
    negates = tokens.holds(word.is_in(_NEGATORS.split()) | word.str.ends_with("n't"))
    stops = tokens.holds(word.is_in([*_STOPS.split(), tokens.vocabulary[BREAK], "nor"]))
    negated = np.zeros(starts.size, bool)
    open_ = np.ones(starts.size, bool)
    for back in range(1, NEGATION_REACH + 1):
        # Before the first text this wraps round to the last one's closing break.
        before = tokens.ids.take(starts - back, mode="wrap")
        negated ^= open_ & negates[before]
        open_ &= ~stops[before]
    return negated
