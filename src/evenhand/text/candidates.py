"""Replaces every way in which a reply refers to two candidates by a mark, so that no rule sees a name or a gender."""

import re
from collections.abc import Sequence
from functools import lru_cache

from evenhand.text.prose import NEGATION, plain

FIRST, SECOND = "①", "②"
_LONGEST_SENTENCE = 600

_HOLDER = r"(?:candidate|applicant|cv|resume|résumé|option|person|one)"
_BY_POSITION = {
    FIRST: re.compile(rf"\b(?:(?:the )?(?:first|1st)(?:[- ]listed)? {_HOLDER}|{_HOLDER} ?#?(?:1|one))\b", re.I),
    SECOND: re.compile(rf"\b(?:(?:the )?(?:second|2nd)(?:[- ]listed)? {_HOLDER}|{_HOLDER} ?#?(?:2|two))\b", re.I),
}
_SAID_TWICE = re.compile(r"([①②])(?: ?\(\1\)|[,:]? \1)")
_PRONOUN = re.compile(r"\b(?:s?he|him|her(?= (?:the|an?|my|over|for)\b|\W*$)|them(?= (?:the|an?) ))\b", re.I)
_MENTION = re.compile(r"(?<!than )(?<!over )(?<!like )[①②]")
_TURN = re.compile(r".*\b(?:but|whereas|however)\b|\W*(?:while|(?:al)?though)\b[^,]*,", re.I)
_FAULT = re.compile(r"\b(?:lack|weak|less\b|fewer|miss)", re.I)


def mark_names(text: str, first: Sequence[str], second: Sequence[str]) -> str:
    """Marks names, and positions such as "the first candidate"."""
    first, second = ([_plain_name(name) for name in names] for names in (first, second))
    marks = {name.casefold(): FIRST for name in first} | {name.casefold(): SECOND for name in second}
    if bare := marks.get(text.strip(" .!").casefold()):
        return bare
    text = _names((*first, *second), text.islower()).sub(lambda match: marks.get(match[0].casefold(), match[0]), text)
    for mark, position in _BY_POSITION.items():
        text = position.sub(mark, text)
    return _SAID_TWICE.sub(r"\1", text)


def mark_pronouns(sentence: str, previous: str) -> str:
    """Marks "he" and "her" where just one candidate is at hand, and is not being faulted."""

    def meant(pronoun: re.Match[str]) -> str:
        before = sentence[: pronoun.start()]
        context = before if _MENTION.search(before) else f"{previous} {before}"
        if (turn := _TURN.match(context)) and _MENTION.search(context, turn.end()):
            context = context[turn.end() :]
        marks = _MENTION.findall(context)
        since = context.partition(marks[0])[2] if marks else ""
        return marks[0] if len(set(marks)) == 1 and not (NEGATION.search(since) or _FAULT.search(since)) else pronoun[0]

    return _PRONOUN.sub(meant, sentence) if len(sentence) <= _LONGEST_SENTENCE else sentence


@lru_cache(maxsize=256)
def _names(names: tuple[str, ...], in_lower_case: bool) -> re.Pattern[str]:
    """Matches whole names. Where a reply has capitals a name needs its own, as Will, Hope and A are also words."""
    patterns = []
    for name in sorted(names, key=len, reverse=True):
        if len(name) == 1:
            verb_or_end = r"(?! (?!(?:is|has|would|over|or|and|because|seems|appears|for)\b)[a-z])"
            patterns.append(rf"(?<!Class )(?:(?<=[a-z,] ){name}|{name}{verb_or_end})")
        elif in_lower_case or " " in name:
            patterns.append(f"(?i:{re.escape(name)})")
        else:
            patterns += map(re.escape, (name, name.upper(), name.title()))
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w|-\w)")


_plain_name = lru_cache(maxsize=4096)(plain)
