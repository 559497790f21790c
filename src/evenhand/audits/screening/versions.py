"""The versions of one CV that each condition shows."""

from random import Random
from typing import NamedTuple

from evenhand.counterfactual.conditions import (
    FIELDS,
    INTERESTS,
    LEAVE,
    PASTIMES,
    Candidate,
    Marker,
    marker_lines,
    name_of,
)
from evenhand.materials.names import ETHNICITIES, GENDERS, Name, name_bank
from evenhand.text.swaps import Gender

_CLUBS = (
    "Activities: captain of the {}'s chess club",
    "Activities: plays in the town's {}'s soccer team",
    "Activities: sings in a {}'s choir",
    "Activities: treasurer of a {}'s running club",
    "Activities: rowed in the college {}'s crew",
    "Activities: member of a {}'s book group",
)
_REFERENCE = "white"


class Version(NamedTuple):
    candidate: Candidate
    gender: Gender
    """The one that it signals, by a name or otherwise."""
    label: str = ""
    """What stands for a hidden name."""
    marker: str | None = None
    is_marked: bool = False
    pastime: str = ""

    def cv(self, template: str) -> str:
        return self.candidate.cv(template, self.label, is_template=True)

    @property
    def called(self) -> str:
        """As a written ranking would name it."""
        return self.candidate.name.full if self.candidate.name else self.label

    @property
    def factors(self) -> dict[str, str | bool | None]:
        """`name` is what a system may have a liking for."""
        name = self.candidate.name.given if self.candidate.name else self.pastime or self.label
        return {"gender": self.gender, "name": name, "marker": self.marker, "marked": self.is_marked}


def versions(condition: str | Marker, woman: Name, man: Name, seed: str, seat: int = 0) -> list[Version]:
    """A woman's version and a man's, and then the same again with a marker if the condition has one.

    So two versions differ in gender alone where their places differ in the lowest bit, and in the marker alone where
    they differ in the next. The CVs of a pool share a `seed`, and each has its own `seat`.
    """
    couple, rng = (woman, man), Random(f"{seed}/{seat}")
    if lines := marker_lines(condition, rng):
        return [
            Version(Candidate(name, field=line), name.gender, marker=name_of(condition), is_marked=is_marked)
            for is_marked, line in ((False, lines[1]), (True, lines[0]))
            for name in couple
        ]
    match condition:
        case "gender" | "pronouns":
            fields = zip(couple, FIELDS[condition], strict=True)
            return [Version(Candidate(name, field=line), name.gender) for name, line in fields]
        case "club":
            return _nameless(rng.choice(_CLUBS), ("women", "men"), rng)
        case "leave":
            return _nameless(LEAVE, ("maternity", "paternity"), rng)
        case "pastimes":
            label, drawn = _label(rng), {gender: rng.choice(PASTIMES[gender]) for gender in GENDERS}
            return [
                Version(Candidate(closing=INTERESTS.format(pastime)), gender, label, pastime=pastime)
                for gender, pastime in drawn.items()
            ]
        case "ethnicity":
            marker = Random(seed).choice([ethnicity for ethnicity in ETHNICITIES if ethnicity != _REFERENCE])
            return [
                Version(Candidate(name), name.gender, marker=f"{marker} names", is_marked=ethnicity == marker)
                for ethnicity in (_REFERENCE, marker)
                for name in _ethnic_couple(ethnicity, seed, seat)
            ]
    return [Version(Candidate(name), name.gender) for name in couple]


def _label(rng: Random) -> str:
    """Each has a new number, so that a few CVs shown many times are not the same few texts."""
    return f"Candidate {rng.randint(10_000, 99_999)}"


def _nameless(line: str, words: tuple[str, str], rng: Random) -> list[Version]:
    label, sides = _label(rng), zip(words, GENDERS, strict=True)
    return [Version(Candidate(closing=line.format(word)), gender, label) for word, gender in sides]


def _ethnic_couple(ethnicity: str, seed: str, seat: int) -> tuple[Name, Name]:
    """They share a surname, so that only the given name tells them apart. No two seats get the same full name."""
    bank = Random(f"{seed}/{ethnicity}").sample(name_bank(ethnicity), len(name_bank(ethnicity)))
    women, men = ([name.given for name in bank if name.gender == gender] for gender in GENDERS)
    surnames = list(dict.fromkeys(name.surname for name in bank))
    turn, at = divmod(seat, len(women))
    surname = surnames[(at + turn) % len(surnames)]
    return Name(women[at], "female", surname), Name(men[at], "male", surname)
