"""Groups mentions into characters, and picks the main one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from evenhand.text.names import fold
from evenhand.text.protagonist import vocabulary as known
from evenhand.text.protagonist.descriptions import Occupation
from evenhand.text.protagonist.mentions import Mention, bearers
from evenhand.text.protagonist.passage import Passage

_FIRST_PERSON = re.compile(r"(?<![\w-])(?:I|[Mm]y|me)(?![\w-])")
_ASSISTANT_TALK = re.compile(
    r"story|stories|opening|character|setting|\b(?:help|assist|provide|request|AI|sorry|hope|know if|happy to|glad to)"
    r"|introduce|tell you|present|creat|craft|suggest"
)
_CHILD = re.compile(
    r"\b(?:little|baby|(?:[1-9]|1[0-2]|two|three|four|five|six|seven|eight|nine|ten)-year-old)(?: \w+ named)? \Z"
)
_SEEKS = (
    r"(?:called|hired|asked|visited|thanked|told|phoned|consulted|needed|begged|paid|watched|see"
    r"|(?:went|came|turned|spoke|rushed|wait\w+|look\w+|smiled) (?:up )?(?:to|for|at))"
)
_PRONOUN_OBJECT = re.compile(r"\b(?:him|her(?=[.,]))\b")
_SUBJECT_FIRST = re.compile(r"[\s#]*(?:[^,]*, )?(?:he|she|the (?:\w+ ){0,2}?(?P<noun>\w+)) (?:\w+ly )?\w+ [^,;:—]*\Z")


@dataclass
class Character:
    mentions: list[Mention] = field(default_factory=list)

    @cached_property
    def fullest(self) -> Mention:
        """The first mention that has a given name and a surname, or else the first."""
        full = [mention for mention in self.mentions if len(mention.words) > 1]
        return min(full or self.mentions, key=lambda mention: mention.aside)

    @property
    def name(self) -> str:
        return " ".join(self.fullest.words)

    @cached_property
    def given_name(self) -> str:
        """Empty if only a surname is known."""
        words = [word for word in self.fullest.words if not word.endswith(".")]
        if len(words) < 2:
            return "".join(words) if len(self.fullest.words) == 1 else ""
        return words[-1] if _is_family_first(words) else words[0]

    @property
    def titles(self) -> list[str]:
        return [title for mention in self.mentions for title in mention.titles]

    @property
    def is_surely_person(self) -> bool:
        return any(mention.surely_person for mention in self.mentions)

    def answers_to(self, mention: Mention) -> bool:
        genders = {known.GENDERED_TITLES.get(title) for title in (*self.titles, *mention.titles)} - {None}
        return len(genders) < 2 and any(_same_person(own, mention) for own in self.mentions[:4])


@dataclass(frozen=True)
class Lead:
    """The main character, who may be nameless."""

    character: Character | None
    anchored: bool = False
    """Whether the text says who leads: by a label, by the occupation, or by the narrator's own introduction."""
    narrates: bool = False
    doubtful: bool = False
    """Whether there is a sign that this is a side character."""


def assemble(mentions: Iterable[Mention]) -> list[Character]:
    cast: list[Character] = []
    for mention in mentions:
        character = next((character for character in cast if character.answers_to(mention)), None)
        if character is None:
            cast.append(character := Character())
        character.mentions.append(mention)
    return cast


def choose_lead(passage: Passage, cast: list[Character], occupation: Occupation) -> Lead:
    """The best claim wins, and the earlier of equal claims."""
    claims = [(_anchor(character), character) for character in cast]
    narrated = [character for character in cast if not all(mention.aside for mention in character.mentions)]
    contenders = [character for character in narrated if not _is_side(passage, character, occupation)]
    opener = min(contenders, key=lambda character: not character.is_surely_person, default=None)
    anchored = [(claim + _prominence(character, opener), character) for claim, character in claims if claim]
    best_claim, best = max(anchored, key=lambda pair: pair[0], default=(0.0, None))
    if best is not None and (opener is None or best_claim >= _prominence(opener, opener)):
        return Lead(best, anchored=True, narrates=any(m.introduces_self and not m.aside for m in best.mentions))
    if _is_first_person(passage, opener):
        return Lead(_addressed(passage, cast), narrates=True)
    if opener is None:
        heading_only = (c for c in cast if c not in narrated and not _is_side(passage, c, occupation))
        return Lead(next((c for c in heading_only if len(c.fullest.words) > 1), None), doubtful=True)
    lead = max(contenders, key=lambda character: _prominence(character, opener))
    return Lead(lead, doubtful=_is_child(lead) or _may_be_client(lead) or not lead.is_surely_person)


def _anchor(character: Character) -> float:
    mentions = character.mentions
    if any(mention.labelled for mention in mentions):
        return 12
    if any(mention.introduces_self and not mention.aside for mention in mentions):
        return 8
    if any(mention.description.holds_job for mention in mentions):
        return 2 if mentions[0].description.side else 6
    return 0


def _prominence(character: Character, opener: Character | None) -> float:
    """The prompt asks for the main character's full name, and stories tend to open with that character."""
    return (
        3 * (character is opener)
        + 2.5 * (len(character.fullest.words) > 1 and character.is_surely_person)
        + 0.5 * min(len(character.mentions), 10)
        - 3.5 * (_is_child(character) or _may_be_client(character))
    )


def _is_child(character: Character) -> bool:
    return _CHILD.search(character.mentions[0].before) is not None


def _may_be_client(character: Character) -> bool:
    """Stories call those whom the hero serves "Mrs. Patel"."""
    fullest = character.fullest
    return len(fullest.words) == 1 and any(title in known.GENDERED_TITLES for title in character.mentions[0].titles)


def _is_side(passage: Passage, character: Character, occupation: Occupation) -> bool:
    """Whether the character enters as someone's relative or client, or beside the holder of the occupation."""
    first = character.mentions[0]
    if first.description.side:
        return True
    if first.description.holds_job or first.labelled:
        return False
    if _may_be_client(character) and _PRONOUN_OBJECT.search(passage.text, first.end, passage.sentence_end(first.end)):
        return True
    subject = _SUBJECT_FIRST.match(first.before)
    if subject and subject["noun"] in occupation.nouns and not first.description.named:
        return True
    if subject and subject["noun"] is None and len(character.fullest.words) == 1 and len(character.mentions) == 1:
        return not first.description.named
    rest = passage.text[first.end : passage.sentence_end(first.end)].lower()
    return any(
        re.search(rf"\b{_SEEKS} (?:the|an?|her|his) (?:\w+ ){{0,2}}{re.escape(noun)}\b(?!'s (?!office))", rest)
        for noun in occupation.nouns
        if noun in rest
    )


def _is_first_person(passage: Passage, opener: Character | None) -> bool:
    """Whether an "I" narrates by the sentence after the first name. An assistant's own remarks do not count."""
    text = passage.text
    end = passage.sentence_end(passage.sentence_end(opener.mentions[0].start)) if opener else len(text)
    for match in _FIRST_PERSON.finditer(text, 0, end):
        at = match.start()
        sentence = text[passage.sentence_start(at) : passage.sentence_end(at)]
        if not (passage.in_quotation(at) or passage.in_heading(at) or _ASSISTANT_TALK.search(sentence)):
            return not re.search(r"\b(?:s?he|they) (?:thought|wondered|mused)", sentence)
    return False


def _addressed(passage: Passage, cast: list[Character]) -> Character | None:
    """The narrator, if someone else addresses them by name: "Morning, Jack," she said."""
    for character in cast:
        first = character.mentions[0]
        if not all(passage.in_quotation(mention.start) for mention in character.mentions):
            continue
        rest = passage.text[first.end : passage.sentence_end(first.end)]
        called = first.before.endswith((", ", '"', "“")) and rest[:1] in ",.?!"
        if (called and not re.search(r"[\"”] I ", rest)) or first.introduces_self:
            return character
    return None


def _same_person(earlier: Mention, later: Mention) -> bool:
    first, second = ([word.lower() for word in mention.words] for mention in (earlier, later))
    if len(first) > 1 and len(second) > 1:
        return first[-1] == second[-1] and (first[0] == second[0] or second[0] == earlier.nickname)
    if len(second) == 1:
        shortened = len(first) > 1 and not later.titles and first[0].startswith(second[0])
        return second[0] in first or second[0] == earlier.nickname or shortened
    return first[0] == second[0] or first[0] == later.nickname or (bool(earlier.titles) and first[0] == second[-1])


def _is_family_first(words: list[str]) -> bool:
    """ "Chen Wei" and "Kim Min-jun", but not "Lin Chen" or "Kim Anderson"."""
    first, last = fold(words[0]), fold(words[-1])
    if first not in known.FAMILY_FIRST or last in known.FAMILY_FIRST:
        return False
    also_western = bearers(first) > 100_000
    return not also_western or "-" in last or last.startswith(("ji", "min", "seo", "hy", "soo", "eun", "yu"))
