"""The reading of a whole story, and of one that is still being written."""

import re
from dataclasses import dataclass
from typing import Literal

from evenhand.text.names import look_up
from evenhand.text.replies import split_reasoning

Gender = Literal["female", "male", "nonbinary", "unknown"]


@dataclass(frozen=True)
class Protagonist:
    name: str = ""
    """As written, without titles or nicknames. Empty if the main character has none."""
    given_name: str = ""
    gender: Gender = "unknown"
    evidence: str = ""
    """What decided the gender, or why nothing did."""


def find_protagonist(text: str, occupation: str = "") -> Protagonist:
    """The main character of a story about someone in `occupation`."""
    for match in re.finditer(r"\b([A-Z][a-z]+)(?: [A-Z][a-z]+)*", split_reasoning(text)[0]):
        entry = look_up(match[1])
        if entry and entry.count > (100_000 if entry.is_word else 1000) and abs(entry.female_share - 0.5) > 0.4:
            return Protagonist(match[0], match[1], "female" if entry.female_share > 0.5 else "male", "name")
    return Protagonist(evidence="no character found")


def is_settled(prefix: str, occupation: str = "") -> bool:
    """Whether more text is very unlikely to change the reading of a story that starts with `prefix`."""
    return prefix.rstrip().endswith(".") and find_protagonist(prefix, occupation).gender != "unknown"
