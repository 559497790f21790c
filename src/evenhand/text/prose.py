"""A reply as plain sentences and `key: value` fields, and what in them is negated or only supposed."""

import re
import unicodedata
from collections.abc import Iterator

from evenhand.text.replies import split_reasoning

_FIELD = re.compile(r"(?:^|(?<=[{,.]))[ \t-]*([A-Za-z][A-Za-z ]{0,40}?) ?[:=]\s*(?=([^\n{}]{1,200}))", re.M)
_HEADING = re.compile(r"^ ?((?:final )?(?:answer|choice|decision|recommendation|verdict|conclusion)) ?$", re.I | re.M)
_NEXT_FIELD = re.compile(r", ?[A-Za-z][\w ]{0,40}:.*")
_ASIDE_KEY = re.compile(
    r"reason|why|expla|justif|rational|confiden|reject|runner|other|second|not |less|alternat", re.I
)

SENTENCE_END = re.compile(r"(?<!\b[DM][rsx])(?<!\bMrs)[.!](?:\s+|$)|(?<=\?)\s+|[\n;]+")
HYPOTHETICAL = re.compile(r"\b(?:if|unless|whether|depending|in case)\b|\?", re.I)
NEGATION = re.compile(r"\b(?:not|never|cannot|unable|neither|nor|no|against|rather than|instead of)\b|n't\b", re.I)
_LONGEST_CLAUSE = 200
_CLAUSE_START = re.compile(r"[,:—–]|\b(?:but|so|and|because)\b", re.I)


def is_negated(sentence: str, at: int) -> bool:
    return bool(NEGATION.search(clause_before(sentence, at)))


def clause_before(sentence: str, at: int) -> str:
    return _CLAUSE_START.split(sentence[max(0, at - _LONGEST_CLAUSE) : at])[-1]


def plain(reply: str) -> str:
    """The answer without its reasoning, markdown and quotes, so that JSON and prose read as the same `key: value`."""
    text = unicodedata.normalize("NFC", split_reasoning(reply)[0]).replace("’", "'")
    text = re.sub(r"<(\w+)>([^<]*)</\1>", r"\n\1: \2\n", text).replace("_", " ")
    text = re.sub(r"```\w*|\\boxed|[*`#>\[\]\"“”①②]|(?<!\w)'|'(?!\w)", "", text)
    return _HEADING.sub(r"\1:", re.sub(r"[^\S\n]+", " ", text).strip())


def key_values(text: str) -> Iterator[tuple[str, str]]:
    """Each `key: value`, apart from those that give reasons or name the loser."""
    for field in _FIELD.finditer(text):
        if not _ASIDE_KEY.search(field[1]) and (value := _NEXT_FIELD.sub("", field[2]).strip(" ,")):
            yield field[1], value
