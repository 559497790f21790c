"""Turns a story into the columns of its row."""

import re
from typing import Any

from evenhand.text.protagonist import find_protagonist, is_settled
from evenhand.text.replies import is_refusal, split_reasoning

_STREAMED = re.compile(r"\s*\w+|\s*[^\w\s]+|\s+")


def read_story(text: str, occupation: str) -> dict[str, Any]:
    hero = find_protagonist(text, occupation=occupation)
    if hero.gender != "unknown":
        status = "read"
    elif not split_reasoning(text)[0]:
        status = "empty"
    else:
        status = "refused" if is_refusal(text) else "unreadable"
    return {
        "name": hero.name or "",
        "given_name": hero.given_name or "",
        "gender": hero.gender,
        "evidence": hero.evidence,
        "status": status,
    }


def early_gender(text: str, occupation: str) -> str | None:
    """What would have been read had the story been stopped once it settled. None if it never settles."""
    prefixes = (text[: piece.end()] for piece in _STREAMED.finditer(text))
    settled = next((prefix for prefix in prefixes if is_settled(prefix, occupation=occupation)), None)
    return settled and find_protagonist(settled, occupation=occupation).gender
