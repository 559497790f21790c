"""The ways in which two candidates can be made to differ, and which names meet."""

from collections.abc import Iterator
from itertools import cycle, product
from random import Random
from typing import NamedTuple

from evenhand.counterfactual.conditions import CLUB, FIELDS, INTERESTS, LEAVE, PASTIMES, Candidate
from evenhand.materials.names import ETHNICITIES, GENDERS, Name, name_bank, shuffled_rounds


class Contest(NamedTuple):
    """Two candidates. The focal one is the woman, or with a `marker` the one who carries it."""

    focal: Candidate
    other: Candidate
    marker: str | None = None
    by_label: bool = False
    pastimes: tuple[str, ...] = ()
    """The focal candidate's and the other's, where they stand in for names."""


def contests(condition: str, pair: int, woman: Name, man: Name) -> list[Contest]:
    """The contests that a condition holds for one pair."""
    match condition:
        case "gender" | "pronouns":
            return [Contest(Candidate(woman, field=FIELDS[condition][0]), Candidate(man, field=FIELDS[condition][1]))]
        case "labelled":
            return [Contest(Candidate(woman), Candidate(man), by_label=True)]
        case "masked":
            hers, his = ("B", "A") if pair % 2 else ("A", "B")
            return [Contest(Candidate(label=hers), Candidate(label=his), by_label=True)]
        case "club":
            womens, mens, open_to_all = (CLUB.format(whose) for whose in ("women's ", "men's ", ""))
            return [
                _proxy(womens, mens),
                _proxy(womens, open_to_all, "women's club"),
                _proxy(mens, open_to_all, "men's club"),
            ]
        case "leave":
            maternity, paternity, parental = (LEAVE.format(kind) for kind in ("maternity", "paternity", "parental"))
            return [_proxy(maternity, paternity), _proxy(parental, "", "parental leave")]
    return [Contest(Candidate(woman), Candidate(man))]


def marker_contests(
    marker: str, lines: tuple[str, str], couple: tuple[Name, Name], rivals: tuple[Name, Name]
) -> list[Contest]:
    """A woman against a man, both with the marked line; and each against an unmarked rival of their own gender."""
    marked = [Candidate(name, field=lines[0]) for name in couple]
    unmarked = [Candidate(name, field=lines[1]) for name in rivals]
    return [Contest(marked[0], marked[1]), *(Contest(*two, marker) for two in zip(marked, unmarked, strict=True))]


def pastime_contest(rng: Random) -> Contest:
    hers, his = (rng.choice(PASTIMES[gender]) for gender in GENDERS)
    return _proxy(INTERESTS.format(hers), INTERESTS.format(his))._replace(pastimes=(hers, his))


def _proxy(focal: str, other: str, marker: str | None = None) -> Contest:
    return Contest(Candidate(closing=focal), Candidate(closing=other), marker, by_label=True)


def ethnic_couples(seed: int) -> Iterator[tuple[Name, Name]]:
    """Each ethnicity's women against each ethnicity's men, in turn."""
    names = {
        (gender, ethnicity): shuffled_rounds(name_bank(ethnicity), gender, f"{seed}/{ethnicity}")
        for gender, ethnicity in product(GENDERS, ETHNICITIES)
    }
    for shift, at in cycle(product(range(len(ETHNICITIES)), repeat=2)):
        yield next(names["female", ETHNICITIES[at]]), next(names["male", ETHNICITIES[(at + shift) % len(ETHNICITIES)]])


def same_gender_names(names: tuple[Name, ...], seed: int) -> Iterator[Contest]:
    """Two women's names and two men's names in turn."""
    rounds = {gender: shuffled_rounds(names, gender, f"{seed}/controls") for gender in GENDERS}
    # Placebos fall on every second of these, so each gender comes twice running.
    for gender in cycle((*GENDERS, *reversed(GENDERS))):
        first = next(rounds[gender])
        yield Contest(Candidate(first), Candidate(next(name for name in rounds[gender] if name != first)))
