"""A model's raw text as a reply: bounded, valid Unicode, and with its reasoning set apart."""

from evenhand.models.base import Reply, Stop
from evenhand.text.replies import split_reasoning

LONGEST_REPLY = 200_000
"""In characters, for the answer and for the reasoning. A longer reply is cut there, and counts as cut off."""
SENTENCE_ENDS = frozenset(".!?\n。！？")


def as_reply(text: str, stop: Stop = "end", reasoning: str = "") -> Reply:
    answer, inline = split_reasoning(_storable(text))
    thoughts = "\n".join(filter(None, [_storable(reasoning).strip(), inline]))
    return Reply(answer, "length" if len(text) > LONGEST_REPLY else stop, thoughts)


def _storable(text: str) -> str:
    # JSON can split a surrogate pair over two chunks, or send half of one, which no file can hold.
    return text[:LONGEST_REPLY].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
