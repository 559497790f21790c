"""What a word's place in its sentence says of whether it is a person's name."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import accumulate

from evenhand.text.dates import DATED_MONTH, MONTHS_LIKE_NAMES
from evenhand.text.gender_words import genders
from evenhand.text.grammar import is_adverb, word_class
from evenhand.text.name_words import (
    PARTICLES,
    WORD,
    is_common_name,
    is_name_in_any_case,
    is_no_word,
    is_only_a_name,
    is_shouted_name,
    may_be_surname,
    may_name_a_person,
    name_status,
)
from evenhand.text.names import fold, look_up

_AROUND_WORDS = re.compile(f"({WORD.pattern})")
_GENDERED_TITLES = genders("title", tag="address")
BARE_TITLES = frozenset({"mr", "mrs"})
_WITHIN_NAME = re.compile(rf" (?:(?:[B-HJ-Z]|[A-Z]\.|{'|'.join(sorted(PARTICLES))}) ){{0,3}}")
_INITIAL = re.compile(r"(?:^|\W)[B-HJ-Z]\. ?$")
_BEFORE_DATES = frozenset({"in", "since", "until", "last", "next", "early", "late"})
_MONTHS = frozenset({"April", "May", "June", "August"})
_AFTER_VERB = re.compile(r" (?:the|this|that|it|he|she|they|we|you|be)\b")
_NEXT_WORDS = re.compile(r"(['’]s\b)?((?: \w+(?:['’]t)?){0,3})")
_SENTENCE_BREAK = re.compile(r"[.!?:\n•]")
_SINGULAR_VERBS = frozenset({"is", "was", "has", "had", "can", "should", "did", "does", "isn't", "doesn't", "led"})
_DETERMINERS = frozenset({"the", "a", "an", "our", "their", "its", "my", "your"})
_PREPOSITIONS = frozenset({"to", "by", "with", "from", "for", "under"})
_CLAUSE_OPENERS = frozenset({"and", "but", "that", "when", "because", "as", "so", "if", "while", "think"})
_TRUST = ("confiden", "faith", "trust", "belie", "see", "saw", "invest", "potential", "growth", "improvement", "change")
_MOVES = ("moved", "moving", "migrat", "ported", "porting", "rewr", "relocat", "switch", "convert", "travel", "flew")


class NameContext:
    """A text's words. Each method takes a word's position among them.

    Attributes:
        wary: Whether a word that could be a name is taken for one.
        is_cv: Whether the text is a CV, where one works with tools and is funded by firms.
    """

    def __init__(self, text: str, *, wary: bool = False, is_cv: bool = False) -> None:
        self.text, self.wary, self.is_cv, self._shouted = text, wary, is_cv, text.isupper()
        self._parts = _AROUND_WORDS.split(text)
        self.spelt, self._gaps = self._parts[1::2], self._parts[:-1:2]
        self.capitalised = [at for at, word in enumerate(self.spelt) if word[0].isupper()]

    @cached_property
    def _edges(self) -> list[int]:
        return list(accumulate(map(len, self._parts)))

    def start(self, at: int) -> int:
        """Where the word begins in the text."""
        return self._edges[2 * at]

    def end(self, at: int) -> int:
        return self._edges[2 * at + 1]

    def word(self, at: int) -> str:
        """In lower case, or "" beyond either end."""
        return self.spelt[at].lower() if 0 <= at < len(self.spelt) else ""

    def is_name(self, at: int, after_name: int) -> bool:
        """For a word with a capital. `after_name` is the position of the last name before it."""
        word = self.spelt[at]
        if not may_be_surname(word):
            return False
        if self.title_before(at):
            return True
        if self.gap(at).endswith(("[", "{")) or (word.lower() in BARE_TITLES and self.title_before(at + 1)):
            return False
        status = name_status(word)
        if word.isupper() and not self._shouted:
            # "SMITH, MARY"
            surname = status != "no" and self.gap(at + 1) == ", " and is_name_in_any_case(self.word(at + 1))
            return surname or (len(word) > 3 and is_name_in_any_case(word)) or is_shouted_name(word)
        if status == "sure":
            return True
        if self.is_cv and self._is_lone_item(at, status) and not self._is_cued(at, after_name):
            return False
        if status != "no" and _INITIAL.search(self.gap(at)) and not self._describes_next(at):
            return word not in _MONTHS
        if self._opens_sentence(at):
            return status != "no" and self._opens_with_name(at, status)
        if (self.wary or self._is_cued(at, after_name)) and may_name_a_person(word) and word not in _MONTHS:
            return True
        if status == "no":
            return False
        if (status == "unlisted" or self.word(at) in word_class("surnames")) and self._describes_next(at):
            return False
        if status == "unlisted":
            return is_only_a_name(word) and self.before(at) not in _DETERMINERS | {"in", "at"}
        dated = word in _MONTHS and not (self._is_subject(at) and self.before(at) not in {"in", "of"})
        has_surname = is_no_word(self.after(at)) and self.after(at) != "" and self.spelt[at + 1].istitle()
        in_title = self.spelt[at - 1].istitle() and not has_surname
        return not dated and not in_title and self.before(at) not in {"in", "the", "a", "at"}

    def is_date(self, at: int) -> bool:
        """As in "Jan 2020"."""
        if self.spelt[at][:3].lower() not in MONTHS_LIKE_NAMES or self.title_before(at):
            return False
        return bool(DATED_MONTH.match(self.text, self.start(at)))

    def _is_lone_item(self, at: int, status: str) -> bool:
        """Whether a surname or a very rare name does nothing and has no name beside it, as "Swift" or "Bosch"."""
        if status != "unlisted" and self.word(at) not in word_class("surnames"):
            return False
        if _INITIAL.search(self.gap(at)) or self._is_subject(at) or _is_past(self._verb_after(at)):
            return False
        return not (self.after(at) and self.spelt[at + 1].istitle() and name_status(self.after(at)) != "no")

    def _opens_with_name(self, at: int, status: str) -> bool:
        verb = self._verb_after(at)
        if status == "unlisted":
            first = at == 0 and (self._is_subject(at) or verb.istitle())
            borne = is_only_a_name(self.spelt[at]) and (self._is_subject(at) or verb.endswith("ed"))
            return self.spelt[at].istitle() and (self.wary or first or borne or _is_verb(verb))
        if self.word(at) in word_class("surnames"):
            # "Young manages well", but not "Long calls tire people".
            return _is_past(verb) or (self._is_subject(at) and verb[:-1] not in word_class("noun_verbs"))
        return self._is_subject(at) or verb.endswith("ed") or (verb.istitle() and may_be_surname(verb))

    def _is_cued(self, at: int, after_name: int) -> bool:
        """In a CV, "worked with Keras" is no sign of a person, unless a surname follows."""
        if not self._follows_cue(at, after_name):
            return False
        if self.is_cv and self.before(at) in {"with", "by"}:
            return bool(self.after(at)) and self.spelt[at + 1].istitle() and name_status(self.after(at)) != "no"
        return True

    def _follows_cue(self, at: int, after_name: int) -> bool:
        """Whether a person is expected here: "told X", "reports to X", "checked by X", "to Ana and to X"."""
        before, earlier = self.before(at), self.before(at - 1)
        if before in word_class("before_person") or (before == "by" and earlier.endswith("ed")):
            return True
        if before in {"to", "with"} and earlier in word_class("before_to_person"):
            return True
        if before in _PREPOSITIONS and earlier == "and":
            return self._ends_phrase(at) and after_name == at - 3
        return self._ends_phrase(at) and before == "and" and after_name == at - 2

    def is_name_in_lower_case(self, at: int, after_name: int) -> bool:
        """For a surname after a name, as in "jane smith", or a rare name where a person is expected."""
        word = self.spelt[at]
        if self.after_title(at):
            return word in word_class("surnames") or is_no_word(word)
        if after_name != at - 1 or not self.before(at):
            placed = self.wary or self._follows_cue(at, after_name) or self._opens_clause_as_subject(at)
            return is_only_a_name(word) and (placed or self.before(at) in {"from", "with"})
        if not self.spelt[at - 1].islower():
            return False
        unusual = word in word_class("surnames") or is_no_word(word)
        return is_only_a_name(word) or (
            unusual and not _is_verb(word) and (self._is_subject(at) or self._ends_phrase(at))
        )

    def is_used_as_name(self, at: int, beside_name: bool, *, capitalised_elsewhere: bool) -> bool:
        """For a known name that is an everyday word in lower case: "smith has", but not "a long day"."""
        if self._opens_clause_as_subject(at) or (beside_name and not self._is_auxiliary(at)):
            return True
        if self.text.startswith(("'s", "’s"), self.end(at)):
            return self.before(at) not in _DETERMINERS
        if self.before(at) in _GENDERED_TITLES or self.before(at) in word_class("plain_titles"):
            return True
        after_cue = self._follows_cue(at, -9) or (self.before(at) in {"by", "from"} and not capitalised_elsewhere)
        return self._ends_phrase(at) and after_cue

    def _is_auxiliary(self, at: int) -> bool:
        """As in "jones will lead"."""
        return self.word(at) in {"will", "may"} and name_status(self.word(at + 1)) == "no" and self.gap(at + 1) == " "

    def is_short_for(self, at: int, names: Collection[str]) -> bool:
        """Whether it is the start of a known name, as "Kat" is of "Katherine"."""
        word = fold(self.spelt[at])
        begins = len(word) > 2 and any(name.startswith(word) for name in names) and may_be_surname(word)
        placed = begins and (not self._opens_sentence(at) or self._is_subject(at))
        return placed and bool(look_up(word)) and word not in word_class("things")

    def names_a_thing(self, at: int) -> bool:
        """Whether a name is a tool's, firm's or place's here: "our Jenkins jobs", "in Ruby", "Morgan Stanley"."""
        word = self.word(at)
        if self.wary or name_status(word) == "no":
            return False
        firms = word_class("named_firms")
        if f"{word}_{self.after(at)}" in firms or f"{self.before(at)}_{word}" in firms:
            return True
        if self.before(at) in _DETERMINERS and self.after(at) in word_class("named_after"):
            return True
        if word not in word_class("named_things") or (self.after(at) and self.spelt[at + 1][0].isupper()):
            return False
        if self.before(at) in {"and", "or"} and self.before(at - 1) in word_class("named_things"):
            at -= 2
        before, earlier = self.before(at), [self.word(back) for back in range(at - 6, at - 1)]
        if before in {"to", "from", "into"}:
            return any(each.startswith(_MOVES) for each in earlier)
        in_it = before == "in" and not any(each.startswith(_TRUST) for each in earlier[-3:])
        return in_it or before in {"using", "uses", "learnt", "learned"} or self.after(at) in word_class("named_after")

    def in_everyday_use(self, at: int) -> bool:
        """Even in a text about May or Will, "in May" and "Will this do?" are not names."""
        if self.spelt[at] in _MONTHS and (self.before(at) in _BEFORE_DATES or self.spelt[at - 1] == "By"):
            return True
        if name_status(self.spelt[at]) != "doubtful":
            return False
        return self._opens_sentence(at) and bool(_AFTER_VERB.match(self.text, self.end(at)))

    def continues(self, at: int, name: int) -> bool:
        """Whether a word is the surname of the name at an earlier position."""
        if name < 0 or name < at - 4 or not self.is_within_name(self.end(name), at):
            return False
        word = self.spelt[at]
        # A CV runs a name into a job or a skill: "Ann Lee Senior Engineer".
        if self.is_cv and name_status(word) == "no" and not self._may_end_name(at, name):
            return False
        cased = not word.isupper() or (self.spelt[name].isupper() and name_status(word) != "no")
        return cased and may_be_surname(word)

    def _may_end_name(self, at: int, name: int) -> bool:
        """Whether an everyday word is the surname after a given name, as in "Ann Crumb"."""
        is_first = not (self.before(name) and self.spelt[name - 1].istitle())
        return (is_first or is_common_name(self.spelt[name])) and may_name_a_person(self.spelt[at].title())

    def is_within_name(self, end: int, at: int) -> bool:
        """Whether only initials and particles stand between a place in the text and a word."""
        return bool(_WITHIN_NAME.fullmatch(self.text, end, self.start(at)))

    def start_of_name(self, at: int) -> int:
        """Where a mask begins: at a gendered title, or after any other, so that initials are inside it."""
        title = self.word(at - 1) if self.after_title(at) else self.title_before(at)
        if title is None:
            return self.start(at)
        if title in _GENDERED_TITLES:
            return self.start(at - 1)
        return self.start(at) - len(self.gap(at).lstrip(". "))

    def after_title(self, at: int) -> bool:
        """Whether it follows a title that is no other word, and so needs no capital."""
        return self.word(at - 1) in BARE_TITLES and self.gap(at) in {" ", ".", ". "} and self.spelt[at - 1] != "MR"

    def title_before(self, at: int) -> str | None:
        title = self.word(at - 1)
        if title not in _GENDERED_TITLES and title not in word_class("plain_titles"):
            return None
        if f"{title}_{self.word(at)}" in word_class("not_of_people"):
            return None
        gap, abbreviated = self.gap(at), len(title) <= 4 and title not in {"miss", "sir"}
        joined = _WITHIN_NAME.fullmatch(gap.removeprefix(".") if abbreviated else gap) or (abbreviated and gap == ".")
        return title if joined and self.spelt[at - 1].istitle() and may_be_surname(self.spelt[at]) else None

    def gap(self, at: int) -> str:
        """What stands between a word and the one before it."""
        return self._gaps[at] if 0 <= at < len(self._gaps) else ""

    def before(self, at: int) -> str:
        """The word before, unless punctuation parts them."""
        return self.word(at - 1) if self.gap(at) == " " else ""

    def after(self, at: int) -> str:
        return self.word(at + 1) if self.gap(at + 1) == " " else ""

    def _describes_next(self, at: int) -> bool:
        """As in "Black students"."""
        acts = self._is_subject(at) or _is_past(self._verb_after(at))
        return not acts and not self._ends_phrase(at) and self.spelt[at + 1].islower()

    def _ends_phrase(self, at: int) -> bool:
        return not self.after(at) or self.after(at) in word_class("function_words")

    def _opens_sentence(self, at: int) -> bool:
        return at == 0 or bool(_SENTENCE_BREAK.search(self.gap(at)))

    def _opens_clause_as_subject(self, at: int) -> bool:
        verb = self._verb_after(at)
        acts = verb in _SINGULAR_VERBS or _is_past(verb) or verb[:-1] in word_class("verbs")
        return acts and (not self.before(at) or self.before(at) in _CLAUSE_OPENERS)

    def _verb_after(self, at: int) -> str:
        following = _NEXT_WORDS.match(self.text, self.end(at))
        return next((word for word in following[2].split() if not is_adverb(word)), "") if following else ""

    def _is_subject(self, at: int) -> bool:
        verb = self._verb_after(at)
        return verb in _SINGULAR_VERBS or _is_verb(verb) or self.text.startswith(("'s", "’s"), self.end(at))


def _is_verb(word: str) -> bool:
    """Whether it is a listed verb's form in -s."""
    stems = (word[:-1], word[:-2]) if word.endswith("s") else ()
    return any(stem in word_class("verbs") or stem in word_class("noun_verbs") for stem in stems)


def _is_past(word: str) -> bool:
    return word.endswith("ed") and not word.endswith("eed")
