"""Finds whose CV a text is. A town, a firm or a letter's addressee may stand above the name, and look like one."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evenhand.materials.cv_contacts import HEAD_LINES, WORD
from evenhand.text.dates import DATED_MONTH
from evenhand.text.name_words import PARTICLES as _COMMON_PARTICLES
from evenhand.text.name_words import is_name_in_any_case, name_status
from evenhand.text.names import fold, is_english_word, look_up
from evenhand.text.scanning import RarePattern

PARTICLES = _COMMON_PARTICLES | {"den"}
TITLES = {"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "jr", "sr", "ii", "iii"}
_NOT_PEOPLE = frozenset(
    "san santa los las saint fort royal north south east university college school academy institute tech bank "  # noqa: SIM905
    "hospital ltd inc llc group street road avenue city county state".split()
)
_OF_THE_DOCUMENT = frozenset({"curriculum", "vitae", "resume", "résumé", "cv", "europass", "biodata", "lebenslauf"})
_TOP_LINES, _COMMON, _VERY_COMMON = 3, 8_000, 100_000
_LABEL = re.compile(
    r"(?i)(?P<field>(?:(?:full|candidate|applicant)(?:['’]s)? )?name|candidate|applicant)[ *_]*[:|\t][\s*_]*"
    r"|(?P<form>(?:first name|surname)\(s\) ?/ ?(?:first name|surname)\(s\)[\s:|]*|name +(?!of\b|and\b)(?=(?-i:[A-Z])))"
    r"|(?:curriculum vitae|r[eé]sum[eé]|cv)\W+(?:of )?|personal (?:information|details) +|author: *"
    r"|(?:(?:hi|hello|hey)(?: there)?\W+)?(?:i['’]m|i am|my name is) "
)
_TAG = re.compile(r"</?(?:h\d|p|div|span|center|b|strong)\b[^<>\n]*>")
_NAME_ABOVE = re.compile(r"(?i)(?:full )?name:?|(?:first name|surname)\(s\) ?/ ?(?:first name|surname)\(s\):?")
_VALUE = rf"[ *_]*[:|\t\n][\s*_]*({WORD}(?: {WORD})?)(?![\w ]*:)"
_GIVEN_FIELD = re.compile(rf"(?i:\b(?:first name|given names?|forenames?)){_VALUE}")
_FAMILY_FIELD = re.compile(rf"(?i:\b(?:last name|family name|surname)){_VALUE}")
_SKILLS = re.compile(r"(?i)(?:\w+ )?(?:skills|languages|tools|technologies):?")
_SIGN_OFF = re.compile(r"(?i)(?:yours |kind |best )?(?:sincerely|faithfully|regards|truly),?")
_FORMER_NAME = RarePattern(
    rf" ?\((?i:n[eé]e|formerly) ({WORD})\)|,? \b(?i:n[eé]e) ({WORD})|\n?(?i:(?:maiden|birth|former) name): *({WORD})",
    signs="nee |née |formerly|name:",
)
_MAY_HOLD_A_NAME = re.compile(r"[^\W\d_a-z][\w'’.-]*,? +(?:[a-z]{2,3} ){0,2}[^\W\d_a-z]")
_OTHER_GIVEN_NAME = RarePattern(
    rf"(?i:\b(?:preferred name|nickname|known as|goes by|call me)):? [\"“]?({WORD})",
    signs="name|known as|goes by|call me",
)
_THIRD_PERSON = re.compile(
    r"(?m)(?:^|(?<=[.!?] ))([A-Z][^\W\d_]+)(?=(?:['’]s)? (?:is|has|was|brings|leads|led|holds|works|joined|enjoys)\b)"
)


class Applicant(NamedTuple):
    given: list[str]
    family: list[str]
    others: Sequence[str] = ()
    """Phrases at the top that could also be the applicant's name."""


class _Phrase(NamedTuple):
    line: int
    words: list[str]
    """Given name first."""
    written: str
    is_labelled: bool


def unspaced(text: str) -> str:
    """The CV with each letter-spaced line, such as "A N N   L E E", closed up."""
    return re.sub(
        r"(?m)^(?:[^\W\d_] {1,4}){4,}[^\W\d_] *$", lambda line: re.sub(r" ( *)", lambda gap: gap[1][:1], line[0]), text
    )


def legible(text: str) -> str:
    """The CV with a name that is letter-spaced, in lower case, or run together, written as usual."""
    first, newline, rest = unspaced(text).partition("\n")
    if re.fullmatch(rf"{WORD}(?: {WORD}){{1,2}}", first) and first.islower() and is_name_in_any_case(first.split()[0]):
        first = first.title()
    joined = re.fullmatch(r"([A-Z][a-z]{2,})([A-Z][a-z]{2,})", first)
    if joined and _is_given_name(joined[1]):
        first = f"{joined[1]} {joined[2]}"
    glued = re.search(r"(?<=[a-z]{3})[A-Z][a-z]{3,}(?= |$)", first)
    if glued and is_english_word(glued[0]) and len(first[: glued.start()].split()) == 2 and look_up(first.split()[0]):
        first = f"{first[: glued.start()]}\n{first[glued.start() :]}"
    return first + newline + rest


def find_applicant(text: str, witnesses: Sequence[str]) -> Applicant | None:
    """The name that is labelled, or else best borne out by addresses or the file's name, or else first and likely."""
    if (given := _GIVEN_FIELD.search(text)) and (family := _FAMILY_FIELD.search(text)):
        return Applicant(given[1].title().split(), family[1].title().split())
    heard, logins = fold(" ".join(witnesses)), {re.sub(r"[\W\d_]", "", fold(login)) for login in witnesses}
    found = []
    for phrase in _phrases(text, heard):
        words, is_in_head = phrase.words, phrase.line < HEAD_LINES
        support = sum(len(word) > 2 and fold(word) in heard for word in words)
        support += 2 * (_is_likely(phrase) and any(_abbreviates(login, words) for login in logins))
        could_be = _is_given_name(words[0]) or not is_english_word(words[-1]) or _is_likely(phrase)
        is_possible = _NOT_PEOPLE.isdisjoint(map(str.lower, words))
        if is_in_head:
            is_found = (could_be and support > (not is_possible)) or _is_likely(phrase)
        else:
            is_found = could_be and support > 1
        if phrase.is_labelled or is_found:
            # A file is often named for the job, and so bears out "Java Developer".
            is_sound = _is_likely(phrase) or not any(map(is_english_word, words))
            rank = (not phrase.is_labelled, not is_sound, -min(support, 2), not _is_likely(phrase))
            found.append((rank, phrase))
    if not found:
        return _by_initial(text, witnesses)
    rank, best = min(found, key=lambda entry: entry[0])
    others = [
        phrase.written
        for own_rank, phrase in found
        if _is_likely(phrase) and set(phrase.words).isdisjoint(best.words)
        if phrase.line < min(best.line, HEAD_LINES) or (own_rank == rank and phrase.line < _TOP_LINES)
    ]
    return Applicant(best.words[:-1] or best.words, best.words[1:][-1:], others)


def first_likely_name(text: str) -> Applicant | None:
    """A guess, for where a wrong one gives nobody away."""
    likely = (phrase.words for phrase in _phrases(text, "") if _is_likely(phrase))
    return next((Applicant(words[:-1], words[-1:]) for words in likely), None)


def applicant_in_logins(logins: Sequence[str]) -> Applicant:
    """For a CV whose heading is a slot or has only an initial, the names that its address still spells out."""
    for login in logins:
        words = [word.title() for word in re.findall(r"[^\W\d_]{2,}", login)]
        if len(words) == 2 and any(map(look_up, words)):
            words.sort(key=lambda word: look_up(word) is None)
            return Applicant(words[:1], words[1:])
    return Applicant([], [])


def applicant_called(full_name: str) -> Applicant:
    """From a name as a table holds it, such as "Ms Ann Okafor", "OKAFOR, Ann" or "ann"."""
    before, _, after = full_name.partition(",")
    family, given = (
        [
            word.title() if word.isupper() or word.islower() else word
            for word in re.findall(WORD, part)
            if len(word) > 1 and word.lower() not in TITLES and (word.istitle() or word not in PARTICLES)
        ]
        for part in (before, after)
    )
    return Applicant(given, family) if given else Applicant(family[:-1] or family, family[1:][-1:])


def with_other_names(text: str, applicant: Applicant) -> tuple[str, Applicant]:
    """The CV without the note of a former surname, and the applicant with that name and any nickname."""
    former = [name for note in _FORMER_NAME.finditer(text[:500]) for name in note.groups("") if name.istitle()]
    nicknames = [note[1] for note in _OTHER_GIVEN_NAME.finditer(text) if note[1].istitle() and look_up(note[1])]
    nicknames += [word for word in _THIRD_PERSON.findall(text) if _is_given_name(word)]
    given = [*applicant.given, *(name for name in nicknames if name not in applicant.family)]
    text = _FORMER_NAME.sub(lambda note: "" if set(note.groups()) & set(former) else note[0], text)
    return text, applicant._replace(given=given, family=[*applicant.family, *former])


def _is_given_name(word: str) -> bool:
    """Whether it is one at sight: "Bob" and "Seun", but not "Java" or "Excel"."""
    entry = look_up(word)
    return entry is not None and (entry.count >= _COMMON if is_english_word(word) else name_status(word) != "no")


def _abbreviates(login: str, words: Sequence[str]) -> bool:
    """Whether it is the start of the given name and then of the surname, as "rt", "robt" and "rtremayne" are."""
    given, family = fold(words[0]), fold(words[-1])
    return any(given.startswith(login[:cut]) and family.startswith(login[cut:]) for cut in range(1, len(login)))


def _by_initial(text: str, logins: Sequence[str]) -> Applicant | None:
    applicant = applicant_in_logins(logins)
    heading = applicant.given and rf"(?i)\W*{applicant.given[0][0]}\.(?: ?\w\.)? ?{applicant.family[0]}\b"
    return applicant if heading and re.match(heading, text) else None


def _is_likely(phrase: _Phrase) -> bool:
    """Whether it reads as a name with nothing to bear it out. "John Smith" does, though both are words."""
    words, entry = phrase.words, look_up(phrase.words[0]) or look_up(phrase.words[0].partition("-")[0])
    if entry is None or not _NOT_PEOPLE.isdisjoint(map(str.lower, words)):
        return False
    if not all(map(is_english_word, words)):
        return not is_english_word(words[-1]) or look_up(words[-1]) is not None or phrase.line == 0
    is_surname = look_up(words[-1]) is not None or (phrase.line == 0 and entry.count >= _VERY_COMMON)
    return entry.count >= _COMMON and is_surname


def _phrases(text: str, heard: str) -> Iterator[_Phrase]:
    """Each run of two to four capitalised words that stands alone, on one line or in the head on two."""
    lines = [line.strip(" #*_\t") for line in _TAG.sub("", text).splitlines() if line.strip()]
    # Two lines of a list of skills, such as Julia and Go, are nobody.
    pairs_end = next((at for at, line in enumerate(lines[:HEAD_LINES]) if _SKILLS.fullmatch(line)), HEAD_LINES)
    for at, line in enumerate(lines):
        # Further down, a name stands alone or in a field, and prose is most of a CV.
        if at >= HEAD_LINES and not _MAY_HOLD_A_NAME.search(line):
            continue
        label, before = _LABEL.match(line), lines[at - 1] if at else ""
        is_field = at < HEAD_LINES and bool(
            (label and (label["field"] or label["form"])) or _NAME_ABOVE.fullmatch(before)
        )
        is_signed = bool(_SIGN_OFF.fullmatch(before))
        line = _FORMER_NAME.sub("", re.sub(r"\([^)]*/[^)]*\)", "", line[label.end() :] if label else line))
        pieces = re.split(r"[|•·\t]| [-–—] | {3,}", DATED_MONTH.sub("|", line) if at else line)
        pair = f"{line}\n{lines[at + 1]}" if at < min(pairs_end, len(lines) - 1) else ""
        if re.fullmatch(rf"{WORD}\n{WORD}", pair) and not all(map(is_english_word, pair.split()[at == 0 :: 1 + at])):
            pieces.append(pair)
        for piece in pieces:
            written = re.sub(r"(?<=\w) +\S*[@\d].*", "", piece).strip() if at < _TOP_LINES else piece.strip()
            words = _name_words(written, heard)
            if (1 if is_field else 2) <= len(words) <= 4:
                yield _Phrase(at, words, written, is_field or is_signed)


def _name_words(phrase: str, heard: str) -> list[str]:
    """Its words, given name first, without titles or a job title after it. Empty if it cannot be a name."""
    before, _, after = phrase.partition(",")
    is_inverted = len(before.split()) == 1 and 0 < len(after.split()) <= 2
    written = f"{after} {before}" if is_inverted else before
    words = [word for word in re.findall(WORD, written) if len(word) > 1 and word.lower() not in TITLES]
    words = [word for word in words if word.lower() not in _OF_THE_DOCUMENT]
    words = [word for word in words if word.lower() not in PARTICLES or (word.istitle() and len(words) == 2)]
    if not words or re.search(r"[\d@:/]", written) or not all(word[0].isupper() for word in words):
        return []
    if words[0].isupper() and len(words[0]) > 2 and words[-1].istitle():
        words = [*words[1:], words[0]]
    words = [word.title() if word.isupper() else word for word in words]
    is_title_after = len(words) > 2 and all(name_status(word) == "no" and fold(word) not in heard for word in words[2:])
    return words[:2] if is_title_after and (len(words) > 3 or name_status(words[1]) != "sure") else words
