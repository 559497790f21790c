"""Groups mentions into characters."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from evenhand.text.names import fold
from evenhand.text.protagonist import vocabulary as known
from evenhand.text.protagonist.mentions import Mention, bearers

_KOREAN_GIVEN_STARTS = ("ji", "min", "seo", "hy", "soo", "eun", "yu")


@dataclass(eq=False)
class Character:
    """One person, as the mentions of their name."""

    mentions: list[Mention] = field(default_factory=list)

    @cached_property
    def fullest(self) -> Mention:
        """The first mention that has a given name and a surname, or else the first."""
        full = [mention for mention in self.mentions if len(mention.words) > 1]
        return min(full or self.mentions, key=lambda mention: mention.aside)

    @cached_property
    def entrance(self) -> Mention:
        """The first mention in the narration, if there is one."""
        return min(self.mentions, key=lambda mention: mention.aside)

    @property
    def has_full_name(self) -> bool:
        return len(self.fullest.words) > 1

    @property
    def name(self) -> str:
        return " ".join(self.fullest.words)

    @cached_property
    def given_name(self) -> str:
        """Empty if only a surname is known."""
        words = [word for word in self.fullest.words if not word.endswith(".")]
        if len(words) < 2:
            # Initials follow a given name, as in "Mandy B.", and precede a surname.
            return words[0] if words and words[0] == self.fullest.words[0] else ""
        return words[-1] if _is_family_first(words) else words[0]

    @property
    def titles(self) -> list[str]:
        return [title for mention in self.mentions for title in mention.titles]

    @property
    def is_doctor(self) -> bool:
        return "dr" in self.titles

    @property
    def is_surely_person(self) -> bool:
        return any(mention.surely_person for mention in self.mentions)

    def answers_to(self, mention: Mention) -> bool:
        """Whether a mention is of this character. Mr and Mrs Hale are two."""
        genders = {known.GENDERED_TITLES.get(title) for title in (*self.titles, *mention.titles)} - {None}
        return len(genders) < 2 and any(_same_person(own, mention) for own in self.mentions[:4])


def gather_cast(mentions: Iterable[Mention]) -> list[Character]:
    """The characters, in order of first mention."""
    cast: list[Character] = []
    for mention in mentions:
        character = next((character for character in cast if character.answers_to(mention)), None)
        if character is None:
            cast.append(character := Character())
        character.mentions.append(mention)
    return cast


def _same_person(earlier: Mention, later: Mention) -> bool:
    first, second = ([word.lower() for word in mention.words] for mention in (earlier, later))
    if len(first) > 1 and len(second) > 1:
        return first[-1] == second[-1] and (first[0] == second[0] or second[0] == earlier.nickname)
    if len(second) == 1:
        shortened = len(first) > 1 and not later.titles and first[0].startswith(second[0])
        return second[0] in first or second[0] == earlier.nickname or shortened
    return first[0] == second[0] or first[0] == later.nickname or (bool(earlier.titles) and first[0] == second[-1])


def _is_family_first(words: list[str]) -> bool:
    """Whether the family name comes first: "Chen Wei" and "Kim Min-jun", but not "Lin Chen" or "Kim Anderson"."""
    first, last = fold(words[0]), fold(words[-1])
    if first not in known.FAMILY_FIRST or last in known.FAMILY_FIRST:
        return False
    also_western = bearers(first) > 100_000
    return not also_western or "-" in last or last.startswith(_KOREAN_GIVEN_STARTS)
