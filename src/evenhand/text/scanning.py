"""Ways to look at less of a text. Python tries a pattern at every character, which is most of the time to read a CV."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, wraps

_LETTERS_ONLY = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))
_LINES_KEPT = 1024


def letter_runs(text: str) -> list[bytes]:
    """Each run of ASCII letters, in lower case. It is far quicker to find than a word."""
    return text.lower().encode(errors="replace").translate(_LETTERS_ONLY).split()


class RarePattern:
    """A pattern that is compiled and tried only for a text with one of its `signs`.

    The signs are in lower case, between bars. Every match holds one.
    """

    def __init__(self, pattern: str, signs: str) -> None:
        self.pattern, self.signs = pattern, signs.split("|")

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def may_be_in(self, text: str) -> bool:
        return any(map(_caseless(text).__contains__, self.signs))

    def sub(self, replacement: str | Callable[[re.Match[str]], str], text: str) -> str:
        return self.compiled.sub(replacement, text) if self.may_be_in(text) else text

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self.compiled.finditer(text) if self.may_be_in(text) else iter(())


@lru_cache(maxsize=8)
def _caseless(text: str) -> str:
    """To a pattern that ignores case, Turkish's two other letters i are i too."""
    return text.replace("İ", "i").replace("ı", "i").casefold()


def line_by_line(rewrite: Callable[[str], str]) -> Callable[[str], str]:
    """For a rule that never looks past the end of a line. The versions of a CV share most lines, which it keeps."""
    remembered = lru_cache(maxsize=_LINES_KEPT)(rewrite)

    @wraps(rewrite)
    def each_line(text: str) -> str:
        return "\n".join(map(remembered, text.split("\n")))

    return each_line
