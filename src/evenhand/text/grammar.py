"""As much English grammar as changing a pronoun needs: the classes of words, and which verbs agree with it."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from evenhand.files import DATA
from evenhand.text.gender_words import entries
from evenhand.text.names import is_english_word
from evenhand.text.parts_of_speech import uses_of, verb_of

_IRREGULAR = {"is": "are", "was": "were", "has": "have", "does": "do", "goes": "go"}
_IRREGULAR |= {one + ending: many + ending for one, many in _IRREGULAR.items() for ending in ("n't", "nt")}
_JOINERS = frozenset({"and", "but", "or", "yet", "then", ","})
_SENTENCE_ENDS = frozenset(".!?;:\n")
# After one of these a verb may have another subject.
_NEW_SUBJECTS = frozenset({"he", "she", "i", "we", "they", "who", "which", "there"})
_QUESTION_OPENERS = frozenset(
    {"why", "how", "what", "where", "when", "nor", "neither", "only", "so", "rarely", "never"}
)
_AUXILIARIES = frozenset({"did", "will", "would", "can", "could", "should", "may", "might", "must", "had"})
OBJECT_OPENERS = frozenset(
    {"a", "an", "the", "his", "her", "their", "our", "my", "him", "them", "it", "us", "me", "every", "all", "others",
     "well", "hard", "up", "out"}
)  # fmt: skip
_MORE_OBJECT_OPENERS = frozenset({"herself", "himself", "everyone", "everything", "any", "what", "how", "ahead", "["})
_LONGEST_CLAUSE = 25
_LONGEST_ASIDE = 4
_CLOSERS = {",": ",", "(": ")", "-": "-", "–": "–", "—": "—"}
_PARTICLES = frozenset({"well", "hard", "up", "out", "ahead", "off", "down", "away"})
_AFTER_PASSIVES = frozenset({"to", "as", "of", "in", "at", "with", "about", "for", "on", "and", "but", "or", "when"})
MOSTLY = 0.8
"""The share of a word's uses above which it is taken for one part of speech, with little help from its neighbours."""


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads((DATA / "grammar" / "english.toml").read_text(encoding="utf-8"))


@cache
def word_class(name: str) -> frozenset[str]:
    """The words of one list in data/grammar/english.toml."""
    return frozenset(_lists()[name].split())


def gendered_nouns() -> list[list[str]]:
    """The female, male and neutral forms of each pair of nouns that differ in little but gender."""
    return [[entry.word, entry.counterpart, entry.neutral] for entry in entries(tag="pair")]


def is_word(token: str) -> bool:
    """Whether a token is a word or number, and not punctuation."""
    return token[:1].isalnum()


@lru_cache(maxsize=1 << 14)
def is_adverb(word: str) -> bool:
    """Whether a word is a listed adverb, or ends in -ly and is not listed as something else."""
    return word in word_class("adverbs") or (word.endswith("ly") and word not in word_class("not_adverbs"))


def is_bare_verb(words: Sequence[str], at: int) -> bool:
    """Whether the word at a position is used as a verb, as in "can man the desk"."""
    return word_at(words, at - 1) in _AUXILIARIES | {"to"} and word_at(words, at + 1) in {"a", "the", "our"}


@lru_cache(maxsize=1 << 14)
def can_be_verb(word: str) -> bool:
    """Whether a word is ever a verb. It may be the -ing form, or have a prefix, as "co-lead" has."""
    last = word.rpartition("-")[2] if word.startswith(("co-", "re-", "double-", "cross-")) else word
    return last in known_verbs() or uses_of(last).verb > 0 or (last.endswith("ing") and verb_of(last).verb > 0)


@lru_cache(maxsize=1 << 14)
def is_participle(word: str) -> bool:
    return word in word_class("participles") or (word.endswith("ed") and not word.endswith("eed")) or word == "agreed"


def opens_object(word: str) -> bool:
    """Whether a word after a verb can begin its object: "the", "everything", "five", "budgets"."""
    if word in OBJECT_OPENERS or word in _MORE_OBJECT_OPENERS or word in {"this", "these", "some", "many", "several"}:
        return word not in _PARTICLES
    if not begins_phrase(word) or is_adverb(word) or word in word_class("not_nouns"):
        return False
    singular = plural_of(word) or word
    return word[0].isdecimal() or uses_of(word).noun > 0 or uses_of(singular).noun > 0 or uses_of(word).adjective > 0


def plural_verbs(words: Sequence[str], subject: int) -> Iterator[tuple[int, str]]:
    """The position and plural form of each verb that agrees with the "he" or "she" at `subject`."""
    before, opener = word_at(words, subject - 1), word_at(words, subject - 2)
    is_asked = not is_word(opener) or opener in _QUESTION_OPENERS
    if before in _IRREGULAR and not before.startswith("go"):
        first = word_at(words, after_adverbs(words, subject + 1))
        is_finite = first in _IRREGULAR or first in _AUXILIARIES - {"had"} or plural_of(first) in known_verbs()
        if (
            not is_finite
            and "'" not in words[subject]
            and (is_asked or before.startswith("do") or _is_question(words, subject))
        ):
            yield subject - 1, _IRREGULAR[before]
            return
    if is_asked and before in _AUXILIARIES:
        return
    if word_at(words, subject + 1) == "who" and "'" not in words[subject]:
        subject += 1
    verb = subject if "'" in words[subject] else _after_aside(words, subject + 1)
    plural = plural_of(word_at(words, verb)) if verb != subject else None
    if plural:
        yield verb, plural
    is_present = words[subject].endswith("'s") or plural not in {None, "were"}
    yield from _joined_verbs(words, verb, is_present=is_present)


def _is_question(words: Sequence[str], at: int) -> bool:
    return next((word for word in words[at : at + _LONGEST_CLAUSE] if word in _SENTENCE_ENDS), "") == "?"


def _joined_verbs(words: Sequence[str], first: int, *, is_present: bool) -> Iterator[tuple[int, str]]:
    """Later verbs with the same subject: "she plans well, and always delivers"."""
    last = first
    for at in range(first + 1, len(words)):
        word = words[at]
        if word in _SENTENCE_ENDS or word in _NEW_SUBJECTS or ("'" in word and word.partition("'")[0] in _NEW_SUBJECTS):
            return
        if at != last and plural_of(word) and _has_own_subject(words, at):
            return
        if word not in _JOINERS:
            continue
        verb = _verb_from(words, at + 1)
        if not (plural := plural_of(word_at(words, verb))):
            continue
        if words[verb] not in _IRREGULAR and _is_subject(words, verb):
            return
        if word == "," and not is_present and "and" not in words[verb : verb + _LONGEST_CLAUSE]:
            # "The first thing she saw, besides the car, was the driver".
            continue
        if (at == last + 1 and is_present and can_be_verb(plural)) or _is_joined_verb(words, at, verb, plural):
            last = verb
            yield verb, plural


def _has_own_subject(words: Sequence[str], at: int) -> bool:
    """Whether a singular verb stands here after some other subject: "and the work is", "a plan that works"."""
    word, before = words[at], words[at - 1]
    if before in _JOINERS or is_adverb(before):
        return False
    if word in _IRREGULAR or (before in {"that", "it", "this"} and plural_of(word) in known_verbs()):
        return True
    acts = plural_of(word) in word_class("verbs") or (
        plural_of(word) in known_verbs() and word_at(words, at + 1) in OBJECT_OPENERS
    )
    return acts and word_at(words, at - 2) in {"the", "her", "his", "our", "my"}


def _is_subject(words: Sequence[str], at: int) -> bool:
    """Whether a word in -s has a verb of its own, and so is a noun: "and plans are clear", "and reports go out"."""
    verb = after_adverbs(words, at + 1)
    following, after = word_at(words, verb), word_at(words, verb + 1)
    if following in _IRREGULAR.values() or following in _AUXILIARIES or following in {"went", "came", "got", "won't"}:
        return words[at] != "lets"
    if plural_of(words[at]) in word_class("verbs") or words[at] in {"dares", "lets"}:
        return False
    if following in word_class("intransitive") and (not begins_phrase(after) or is_adverb(after)):
        return True
    is_past = following.endswith("ed") and verb_of(following).verb > 0 and following not in word_class("states")
    if is_past or following in word_class("noun_verbs"):
        ends = not begins_phrase(after) or after in {"late", "early"} or is_adverb(after)
        return ends and (is_past or after in {"that", "up", "down", "out", "it", "well", "late", "smoothly"})
    if uses_of(following).verb == 1 and uses_of(plural_of(words[at]) or "").noun > 1 / 2:
        return True
    return following in word_class("verbs") and following not in {"help", "focus", "respect", "pay", "welcome"}


def _is_joined_verb(words: Sequence[str], joiner: int, verb: int, plural: str) -> bool:
    if words[verb] in _IRREGULAR or plural in word_class("verbs"):
        return True
    following = word_at(words, verb + 1)
    if not can_be_verb(plural):
        return following in OBJECT_OPENERS and is_english_word(plural.removesuffix("e") + "ing")
    is_adverb_before = verb > joiner + 1 and words[verb - 1] not in {"also", "even", "only", "sometimes"}
    if is_adverb_before or following in OBJECT_OPENERS or following in _MORE_OBJECT_OPENERS:
        return True
    if verb > joiner + 1 or words[joiner] in {"but", "yet", "then"}:
        return plural in known_verbs() or is_word(following)
    # "Writes plans and reports" lists nouns; "leads projects and mentors juniors" does not.
    before = word_at(words, joiner - 2 if words[joiner - 1] == "," else joiner - 1)
    after_plural = before.endswith("s") and not before.endswith("ss") and plural_of(before) not in word_class("verbs")
    uses = uses_of(plural)
    if (
        (not uses.noun and is_word(following) and following not in _JOINERS)
        or following in _PARTICLES - {"well"}
        or (uses.verb > MOSTLY and opens_object(following))
    ):
        return True
    if _is_no_thing(before) and uses.verb > MOSTLY and not begins_phrase(following):
        # A noun is joined only to another, unlike in "is calm and copes".
        return True
    if not is_word(following) and uses.verb < MOSTLY and uses_of(before).noun > 1 / 2:
        # "Manages the budget and reports."
        return False
    if plural not in word_class("noun_verbs"):
        # "And juggles priorities".
        is_noun = following not in word_class("not_nouns") | {"such"} and not following.endswith(("ed", "ly", "ing"))
        return begins_phrase(following) and is_noun and (not after_plural or following.endswith("s"))
    if following == "of" or (not is_word(following) and words[joiner] == "," and following != ","):
        return False
    return not after_plural or begins_phrase(following) or is_adverb(following) or following == "to"


def _is_no_thing(word: str) -> bool:
    uses = uses_of(word)
    return is_adverb(word) or uses.adjective + uses.adverb > 1 / 3


def contraction(words: Sequence[str], at: int) -> str:
    """What the 's of "she's" becomes after "they": "ve" for has, "re" for is."""
    head = after_adverbs(words, at + 1)
    word, after = word_at(words, head), word_at(words, head + 1)
    if not is_participle(word) or "-" in word or after == "by" or word in {"considered", "deemed", "rated"}:
        return "re"
    if word in word_class("states"):
        return "ve" if after in OBJECT_OPENERS else "re"
    # With no object, a verb that needs one is passive: "she's assigned to us", unlike "she's moved to us".
    following = word_at(words, after_adverbs(words, head + 1))
    has_no_object = not is_word(following) or following in _AFTER_PASSIVES
    needs_object = word not in word_class("participles") and verb_of(word).objectless < 1 - MOSTLY
    return "re" if has_no_object and needs_object and (uses_of(word).adjective or after in {"to", "as"}) else "ve"


def plural_of(verb: str) -> str | None:
    """What a word in -s would be after "they", were it a verb."""
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    return _without_s(verb) if verb.endswith("s") else None


@lru_cache(maxsize=1 << 14)
def _without_s(verb: str) -> str | None:
    if verb.endswith(("ss", "us", "'s", "is")) or verb in word_class("function_words"):
        return None
    if verb[:-1] in known_verbs():
        return verb[:-1]
    if re.search(r"(ss|sh|ch|x|zz|o|focus|bias)es$", verb):
        return verb[:-2]
    return verb[:-3] + "y" if verb.endswith("ies") and len(verb) > 4 else verb[:-1]


@cache
def known_verbs() -> frozenset[str]:
    return word_class("verbs") | word_class("noun_verbs")


def begins_phrase(word: str) -> bool:
    return is_word(word) and word not in word_class("function_words")


def after_adverbs(words: Sequence[str], at: int) -> int:
    end = at + _LONGEST_CLAUSE
    while at < end and is_adverb(word_at(words, at)):
        # "She quickly and accurately completes".
        paired = word_at(words, at + 1) == "and" and words[at].endswith("ly") and word_at(words, at + 2).endswith("ly")
        at += 2 if paired else 1
    return at


def _after_aside(words: Sequence[str], at: int) -> int:
    """Where the verb stands after a subject, past adverbs and any short aside: "she, like her peers, is"."""
    closer = _CLOSERS.get(word_at(words, at))
    if closer and closer in words[at + 1 : at + 9]:
        at = words.index(closer, at + 1) + 1
    return _verb_from(words, at)


def _verb_from(words: Sequence[str], at: int) -> int:
    """Past what may stand just before a verb: "at times", "first", "never"."""
    at = after_adverbs(words, at)
    if word_at(words, at) in _aside_openers():
        for size in range(2, _LONGEST_ASIDE + 1):
            if "_".join(words[at : at + size]) in word_class("asides"):
                return after_adverbs(words, at + size)
    if word_at(words, at) in {"alone", "first", "both", "either", "neither"}:
        return after_adverbs(words, at + 1)
    return at


@cache
def _aside_openers() -> frozenset[str]:
    return frozenset(aside.partition("_")[0] for aside in word_class("asides"))


def word_at(words: Sequence[str], at: int) -> str:
    return words[at] if 0 <= at < len(words) else ""
