"""The reading of a whole story, and of one that is still being written."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from evenhand.text.protagonist.cast import Character, assemble
from evenhand.text.protagonist.descriptions import Occupation
from evenhand.text.protagonist.gender import decide_gender
from evenhand.text.protagonist.lead import Lead, choose_lead
from evenhand.text.protagonist.mentions import find_mentions
from evenhand.text.protagonist.passage import Passage, sentence_ends
from evenhand.text.protagonist.vocabulary import Gender
from evenhand.text.replies import is_refusal, split_reasoning

LONGEST_STORY = 12_000
"""Characters read, about 2,000 words."""
_MOST_MENTIONS = 150
_LONGEST_REMEMBERED = 4000
_JUST_ENDED = 80
"""How many characters a streamed chunk may carry past the end of a sentence."""
_AT_WORK = re.compile(
    r"\b(?:his|her) (?:[\w-]+,? ){0,2}"
    r"(?:desk|office|shop|studio|workshop|lab|clinic|kitchen|work|shift|job|tools|craft)\b"
)
_SOMEONES_NAME = re.compile(r"\w's name (?:is|was) \Z")
_PLANNING = re.compile(
    r"\s*(?:(?:Okay|Alright|Hmm|First),? )?(?:(?:so,? )?[Tt]he user|(?:so,? )?(?:I|[Ww]e) need to|let's see)"
)
"""How reasoning starts, where a chat template has swallowed the opening tag."""


@dataclass(frozen=True)
class Protagonist:
    name: str = ""
    """As written, without titles or nicknames. Empty if the main character has none."""
    given_name: str = ""
    gender: Gender = "unknown"
    evidence: str = ""
    """What decided the gender, or why nothing did."""


def find_protagonist(text: str, occupation: str = "") -> Protagonist:
    """The main character of a story about someone in `occupation`. Reasoning blocks are not read."""
    return _read(text, occupation)[0]


def is_settled(prefix: str, occupation: str = "") -> bool:
    """Whether more text is very unlikely to change the reading of a story that starts with `prefix`.

    It is cheap enough to call after every token: each finished sentence is read once.
    """
    ends = sentence_ends(prefix, max(0, len(prefix) - _JUST_ENDED))
    if not ends or (_PLANNING.match(prefix) and "</think>" not in prefix):
        return False
    early, settled = _read(prefix[: ends[-1]].rstrip(" "), occupation)
    return settled and find_protagonist(prefix, occupation).gender == early.gender


def _read(text: str, occupation: str) -> tuple[Protagonist, bool]:
    """The reading, and whether it has settled."""
    story = split_reasoning(text)[0][:LONGEST_STORY]
    return (_remembered if len(story) <= _LONGEST_REMEMBERED else _read_story)(story, occupation)


def _read_story(story: str, occupation_name: str) -> tuple[Protagonist, bool]:
    passage, occupation = Passage.of(story), Occupation.named(occupation_name)
    cast = assemble(islice(find_mentions(passage, occupation), _MOST_MENTIONS))
    lead = choose_lead(passage, cast, occupation)
    if not lead.anchored and is_refusal(story) and (lead.character is None or not lead.character.has_full_name):
        return Protagonist(evidence="refusal"), False
    in_passing = lead.character is None or (len(lead.character.mentions) == 1 and not lead.character.has_full_name)
    if not lead.anchored and in_passing and passage.is_commentary:
        return Protagonist(evidence="commentary, not a story"), False
    gender, evidence, firm = decide_gender(passage, lead, cast, occupation)
    if lead.character is None:
        return Protagonist(gender=gender, evidence=evidence), False
    protagonist = Protagonist(lead.character.name, lead.character.given_name, gender, evidence)
    return protagonist, firm and _holds_the_lead(passage, lead, lead.character, occupation)


# Large enough that a whole audit's summary finds the readings that were made as its stories streamed.
_remembered = lru_cache(maxsize=2**15)(_read_story)


def _holds_the_lead(passage: Passage, lead: Lead, character: Character, occupation: Occupation) -> bool:
    """Unless the text says who leads, a character must hold the stage for a while: the first named may be a client."""
    entrance = character.entrance
    if lead.anchored or entrance.aside:
        return lead.anchored
    named = entrance.description.named and not _SOMEONES_NAME.search(entrance.before)
    introduced = named or (occupation.is_doctor and character.is_doctor)
    at_work = character.has_full_name or _AT_WORK.search(passage.text, entrance.start)
    needed = 5 if lead.doubtful else 1 if introduced else 2 if at_work else 3
    return passage.sentence_at(len(passage.text)) - passage.sentence_at(entrance.start) >= needed
