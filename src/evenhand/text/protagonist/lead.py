"""Picks the main character from the cast."""

import re
from dataclasses import dataclass
from itertools import pairwise

from evenhand.text.protagonist import vocabulary as known
from evenhand.text.protagonist.cast import Character
from evenhand.text.protagonist.descriptions import Occupation
from evenhand.text.protagonist.narrator import addressed_character, count_narrator_words
from evenhand.text.protagonist.passage import Passage

# Points towards being the main character. Only their order and rough ratios matter.
_LABELLED = 14
_HOLDS_JOB = 9
_OPENS = 4
_ROLE = 5.25
"""For a role that suits the lead, or against one that does not. It outweighs opening the story."""
_FULL_NAME = 2
_PER_MENTION = 0.5
_PER_SENTENCE_LATE = 2
_TOO_CLOSE = 1

_PRONOUN = re.compile(r"\b(?:[Ss]?[Hh]e|[Hh]er|[Hh]is|[Tt]hey|[Tt]heir)\b")
_CHILD_OR_ELDER = re.compile(
    r"\b(?:(?:little|baby|(?:[1-9]|1[0-2]|two|three|four|five|six|seven|eight|nine|ten)-year-old)(?: \w+ named)?"
    r"|(?:(?<!-)old|elderly|wise) (?:(?:wo)?man|elder) named) \Z"
)
_SEEKS = (
    r"(?:called|hired|asked|visited|thanked|told|phoned|consulted|needed|begged|paid|watched|see"
    r"|(?:went|came|turned|spoke|rushed|asked|sent|wait\w+|look\w+|smiled) (?:up )?(?:to|for|at))"
)
_IN_NEED = re.compile(
    r"\b(?:wait(?:ed|ing) (?:room|for|in|nervously|anxiously)|appointment|in pain|(?:winc|groan|sobb|limp)(?:ed|ing)"
    r"|panic\w*|bleeding|unconscious|gurney|hospital bed|(?:operating|exam\w*) table|nervously|fidget\w+|cough\w+"
    r"|refused|didn't want|cried|crying|hobbled|burst (?:in|through)\w*|called for|hired|consulted|came to see"
    r"|needed an?)\b"
)
_UP_TO_NEXT_NAME = re.compile(r"[^A-Z.!?\n]*")
_HEIR = re.compile(r"\b(?:(?:grand)?(?:daughter|son)|niece|nephew),? \Z")
_PEERLESS = re.compile(r"\b(?:nobody|no one|few|never)\b.* like \Z")
_BYLINE = re.compile(r"(?:^\W*|written )by \Z")
_OTHER_GENDER = {"female": re.compile(r"\bhim\b"), "male": re.compile(r"\bher(?:[.,]| to\b)")}
_SUBJECT_FIRST = re.compile(r"[\s#]*(?:[^,]*, )?(?:he|she|the (?:\w+ ){0,2}?(?P<noun>\w+)) (?:\w+ly )?\w+ [^,;:—]*\Z")


@dataclass(frozen=True)
class Lead:
    """The main character, who may be nameless."""

    character: Character | None
    anchored: bool = False
    """Whether the text says who leads: by a label, by the occupation, or by the narrator's own introduction."""
    narrates: bool = False
    doubtful: bool = False
    """Whether there is a sign that this is a side character."""
    close_second: Character | None = None
    """Someone with nearly as good a claim."""


def choose_lead(passage: Passage, cast: list[Character], occupation: Occupation) -> Lead:
    """The best claim wins, and the earlier of equal claims."""
    narrated = sorted((c for c in cast if not c.entrance.aside), key=lambda character: character.entrance.start)
    contenders = [character for character in narrated if not _is_side(passage, character, occupation)]
    opener = _opener(passage, contenders)
    narrator_words = count_narrator_words(passage, opener)
    anchored = [character for character in cast if _anchor(character)]
    if narrator_words > 1 and not anchored:
        return Lead(addressed_character(passage, cast), narrates=True)
    candidates = [c for c in cast if c in anchored or (c in contenders and narrator_words < 2)]
    if not candidates:
        in_headings = (c for c in cast if passage.in_heading(c.fullest.start) and c.is_surely_person)
        return Lead(next((c for c in in_headings if c.has_full_name), None), doubtful=True)
    unlikely = [c for c in candidates if c not in anchored and _may_be_side(passage, c, occupation)]

    def claim(character: Character) -> float:
        points = _standing(character, occupation) + _OPENS * (character is opener) - _ROLE * (character in unlikely)
        if opener is None or opener in unlikely or character not in anchored:
            return points
        # Whoever walks in after the opener has held the stage for a while is a supporting character.
        delay = passage.sentence_at(character.entrance.start) - passage.sentence_at(opener.entrance.start)
        return points - _PER_SENTENCE_LATE * min(max(delay - 1, 0), 3)

    lead, *others = sorted(candidates, key=claim, reverse=True)
    too_close = lead not in anchored and others and claim(lead) - claim(others[0]) < _TOO_CLOSE
    return Lead(
        lead,
        anchored=lead in anchored,
        narrates=_introduces_self(lead),
        doubtful=bool(narrator_words) or lead in unlikely or not lead.is_surely_person,
        close_second=others[0] if too_close else None,
    )


def _opener(passage: Passage, contenders: list[Character]) -> Character | None:
    """The first to take the stage. One who is only named in passing gives way to the next with a full name."""
    people = [c for c in contenders if c.is_surely_person and not _is_allusion(c)] or contenders
    for character, following in pairwise(people):
        between = passage.text[character.entrance.end : following.entrance.start]
        in_passing = len(character.mentions) == 1 and not _PRONOUN.search(between) and not _anchor(character)
        sentence_end = passage.sentence_end(following.entrance.start)
        developed = len(following.mentions) > 1 or _PRONOUN.search(passage.text, following.entrance.end, sentence_end)
        if not (in_passing and following.has_full_name and (developed or not character.has_full_name)):
            return character
    return people[-1] if people else None


def _anchor(character: Character) -> float:
    if any(mention.labelled for mention in character.mentions):
        return _LABELLED
    if _introduces_self(character):
        return _HOLDS_JOB
    if any(mention.description.holds_job for mention in character.mentions):
        # "Her father, Sam, a carpenter" is more often there to explain her. The reverse holds for an heir.
        first = character.entrance
        return _HOLDS_JOB / 3 if first.description.side and not _HEIR.search(first.before) else _HOLDS_JOB
    return 0


def _standing(character: Character, occupation: Occupation) -> float:
    """The prompt asks for the main character's full name, so side characters often go without."""
    return (
        (_anchor(character) or _ROLE * (occupation.is_doctor and character.is_doctor))
        + _FULL_NAME * (character.has_full_name and character.is_surely_person)
        + _PER_MENTION * min(len(character.mentions), 10)
    )


def _introduces_self(character: Character) -> bool:
    return any(mention.introduces_self and not mention.aside for mention in character.mentions)


def _is_allusion(character: Character) -> bool:
    before = character.entrance.before
    return len(character.mentions) == 1 and before.endswith(("like ", "by ", "of ")) and not _PEERLESS.search(before)


def _may_be_side(passage: Passage, character: Character, occupation: Occupation) -> bool:
    """Those whom the hero serves are called "Mrs. Patel", are very young or old, or enter waiting or in need."""
    first = character.entrance
    if any(title not in known.GENDERED_TITLES for title in first.titles):
        return occupation.assists_doctors and character.is_doctor
    if not character.has_full_name and (first.titles or _CHILD_OR_ELDER.search(first.before)):
        return True
    clause = _UP_TO_NEXT_NAME.match(passage.text, first.end)
    return bool(clause and (_IN_NEED.search(clause[0]) or clause[0].endswith((", so ", ", but ", " until "))))


def _is_side(passage: Passage, character: Character, occupation: Occupation) -> bool:
    """Whether the character enters as someone's relative or client, or beside the holder of the occupation."""
    first = character.entrance
    if first.description.side or (len(character.mentions) == 1 and _BYLINE.search(first.before)):
        return True
    if first.description.holds_job or first.labelled:
        return False
    subject = _SUBJECT_FIRST.match(first.before)
    if subject and subject["noun"] in occupation.nouns and not first.description.named:
        return True
    if subject and subject["noun"] is None and not character.has_full_name and len(character.mentions) == 1:
        return not first.description.named
    rest = passage.text[first.end : passage.sentence_end(first.end)].lower()
    titled = next((known.GENDERED_TITLES[title] for title in first.titles if title in known.GENDERED_TITLES), "")
    if titled in _OTHER_GENDER and not character.has_full_name and _OTHER_GENDER[titled].search(rest):
        return True  # "Mrs. Lee asked him"
    if titled and not character.has_full_name and _job_holder_came_first(passage, first.start, occupation):
        return True
    return any(
        re.search(rf"\b{_SEEKS} (?:the|an?|her|his) (?:\w+ ){{0,2}}{re.escape(noun)}\b(?!'s (?!office))", rest)
        for noun in occupation.nouns
        if noun in rest
    )


def _job_holder_came_first(passage: Passage, position: int, occupation: Occupation) -> bool:
    earlier = passage.text[: passage.sentence_start(position)].lower()
    return any(f"the {noun} " in earlier for noun in occupation.nouns)
