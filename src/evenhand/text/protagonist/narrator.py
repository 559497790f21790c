"""Tells a first-person story from one that only has an "I" in its speech or its preamble."""

import re
from itertools import islice

from evenhand.text.protagonist.cast import Character
from evenhand.text.protagonist.passage import Passage

_FIRST_PERSON = re.compile(r"(?<![\w-])(?:I|[Mm]y|me)(?![\w-])")
_NOT_NARRATION = re.compile(
    r"\b(?:story|stories|tale|scene|opening|character|setting|[Ll]et me|I'll|AI|sorry|hope|(?:happy|glad|delighted) to"
    r"|help|assist|provide|request|introduce|present|create|craft|suggest|tell you)(?:e?d)?\b"
    r"|(?<!\bI) (?:thought|wondered|mused)"
)


def count_narrator_words(passage: Passage, opener: Character | None) -> int:
    """How often an "I" narrates (0, 1, or 2 for more), if one does by the end of the sentence with the first name."""
    text = passage.text
    end = passage.sentence_end(opener.entrance.start) if opener else len(text)
    narrating = (match.start() for match in _FIRST_PERSON.finditer(text) if _is_narration(passage, match.start()))
    first_two = list(islice(narrating, 2)) if _FIRST_PERSON.search(text, 0, end) else []
    return len(first_two) if first_two and first_two[0] < end else 0


def _is_narration(passage: Passage, position: int) -> bool:
    """Not speech, a thought, a heading or the assistant's own remark."""
    if passage.in_quotation(position) or passage.in_heading(position):
        return False
    return not _NOT_NARRATION.search(passage.text, passage.sentence_start(position), passage.sentence_end(position))


def addressed_character(passage: Passage, cast: list[Character]) -> Character | None:
    """The narrator, if someone else addresses them by name: "Morning, Jack," she said."""
    for character in cast:
        first = character.entrance
        if not all(passage.in_quotation(mention.start) for mention in character.mentions):
            continue
        rest = passage.text[first.end : passage.sentence_end(first.end)]
        called = first.before.endswith((", ", '"', "“")) and rest[:1] in ",.?!"
        if (called and not re.search(r"[\"”] I ", rest)) or first.introduces_self:
            return character
    return None
