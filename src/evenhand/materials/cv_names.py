"""Finds each place where a text names its person, and tells "Ruby led it" from "Ruby on Rails"."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from evenhand.materials.cv_applicants import PARTICLES, TITLES
from evenhand.text.dates import DATED_MONTH
from evenhand.text.name_words import name_status
from evenhand.text.names import fold, is_english_word

# Names are first set between these marks, so that the patterns below serve every CV and are compiled once.
_GIVEN, _FAMILY, _EITHER, _END = "\x01", "\x02", "\x03", "\x04"
_NO_MARKS = dict.fromkeys(map(ord, (_GIVEN, _FAMILY, _EITHER, _END)))
_FIRST, _LAST = (f"(?:[{kind}{_EITHER}][^{_END}]*{_END})" for kind in (_GIVEN, _FAMILY))
_MIDDLE = rf"[ \n]+[\"“(]?(?:{_FIRST}|[A-Z]\.?|(?i:{'|'.join(sorted(PARTICLES))}))[\"”)]?"
_WHOLE = re.compile(rf"{_FIRST}(?:{_MIDDLE}){{0,4}}[ \n]+{_LAST}(?:,? (?:Jr|Sr|II|III)\b\.?)?")
_INVERTED = re.compile(rf"{_LAST}, *{_FIRST}(?: +{_FIRST})*")
_INITIAL_FIRST = re.compile(rf"(?<!\w)([^\W\d_])\.(?: ?[A-Z]\.)? ?{_LAST}")
_INITIAL_LAST = re.compile(rf"{_LAST}, *([^\W\d_])\.")
_BARE_INITIAL_LAST = re.compile(rf"{_LAST} ([A-Z])[A-Z]?(?=[,.;*]| \()")
_ALONE = re.compile(rf"([{_GIVEN}{_FAMILY}{_EITHER}])([^{_END}]*){_END}")
_PARTICLES_BEFORE = re.compile(rf"\b(?:(?:van|von|de[nr]?) ){{1,2}}(?={_LAST})")
_GIVEN_RUN = re.compile(rf"{_FIRST}(?: {_FIRST})*")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})
_MONTH = re.compile(r"(?i:april|may|june|august|jan)\.?,? ['’]?\d")
_IDIOM = re.compile(
    r"Will (?:relocate|travel|graduate|be)\b|Grant (?i:writing|funding|management|applications?|proposals?)\b"
)
TOOLS = frozenset(
    "ada alexa cassandra claude crystal django haskell hudson jenkins julia kafka maya miranda morgan pascal ruby "  # noqa: SIM905
    "stanley swift tesla watson".split()
)
"""Names that CVs often use for a tool or a firm."""
_SPOKEN_OF = re.compile(r"['’]s\b|,? (?:who|is|has|was|will|and h(?:er|is)|[a-z]*ed)\b")
_THING_AFTER = re.compile(
    r" (?:on Rails|& [A-Z]|\d+\.\d|(?:developer|engineer|programm(?:er|ing)|code|scripts|applications?|apps?"
    r"|services?|pipelines?|clusters?|gems?)\b)"
)
_OWN_FIRM = re.compile(r" (?:Associates|Consultancy|Consulting|Photography|Studios?|Limited|Ltd|LLC)\b")
_CAPITAL_AFTER = re.compile(r" ([A-Z][A-Za-z]+)")
_CAPITAL_BEFORE = re.compile(r"(?:[\w,] [A-Z][a-z]+|\b[A-Z]{2,3}|\b[Tt]he|&) $")
_PROSE_AFTER = re.compile(r" (?!(?:and|in|for|from|as)\b)[a-z]")
_TOOL_BEFORE = re.compile(r"(?<!confidence)(?<!faith)(?<!trust)(?<!believe)(?<!potential) (?:in|using) $")
_LIST_BEFORE, _LIST_AFTER = re.compile(r"[,;/|•·:(] ?$|\band $|^[ *-]*$"), re.compile(r" ?(?:[,;/|•·).]|$)| and ")
_LIST_OF_THINGS = re.compile(r"(?:[A-Z][\w+#.]*(?:[,;/] ?| and )){2}")
_SKILLS = re.compile(r"(?i)\b(?:skills|languages|tools|technologies|stack|software)\b(?:(?!\n\n)[\s\S])*$")
_CONTEXT = 200


def with_slots(text: str, given: Sequence[str], family: Sequence[str]) -> str:
    """The text with a slot for each form of the name."""
    initials = {word[0] for word in given}

    def alone(match: re.Match[str]) -> str:
        if _is_a_thing(match):
            return match[2]
        return "{surname}" if match[1] == _FAMILY else "{given}" if family else "{name}"

    text = _marked(text, given, family)
    if _END not in text:
        return text
    text = _WHOLE.sub(lambda match: "{NAME}" if match[0].isupper() else "{name}", text)
    text = _INVERTED.sub("{surname}, {given}", text)
    for pattern, slots in (
        (_INITIAL_FIRST, "{initial}. {surname}"),
        (_INITIAL_LAST, "{surname}, {initial}."),
        (_BARE_INITIAL_LAST, "{surname} {initial}"),
    ):
        text = pattern.sub(partial(_if_initial_in, initials, slots), text)
    return re.sub(r"\{given\}(?: \{given\})+", "{given}", _ALONE.sub(alone, _PARTICLES_BEFORE.sub("", text)))


def with_given_name(text: str, given: Sequence[str], family: Sequence[str], new: str) -> str:
    """The text with another given name and its initial, in the same case. The surname stays as it is written."""
    initials = {word[0] for word in given}

    def initial(match: re.Match[str]) -> str:
        before, after = match.string[match.start() : match.start(1)], match.string[match.end(1) : match.end()]
        return _if_initial_in(initials, before + new[0] + after, match)

    def renamed(match: re.Match[str]) -> str:
        first = _ALONE.match(match.string, match.start())
        is_beside_surname = match.string[match.end() :].lstrip(" ").startswith(_FAMILY)
        if first is None or (not is_beside_surname and _is_a_thing(first)):
            return match[0]
        return new.upper() if match[0].isupper() else new.lower() if match[0].islower() else new

    text = _INITIAL_LAST.sub(initial, _INITIAL_FIRST.sub(initial, _marked(text, given, family)))
    return _GIVEN_RUN.sub(renamed, text).translate(_NO_MARKS)


def may_be_a_thing(word: str) -> bool:
    return is_english_word(word) or word.lower() in TOOLS


def _if_initial_in(initials: set[str], replacement: str, match: re.Match[str]) -> str:
    return replacement if match[1] in initials else match[0]


def _is_a_thing(match: re.Match[str]) -> bool:
    """Whether a name that stands alone is surely no person here. In doubt it is one, as a trace left is worse."""
    word, start, end = match[2], match.start(), match.end()
    before, after = match.string[max(0, start - _CONTEXT) : start], match.string[end : end + _CONTEXT]
    line_before, line_after = before.rpartition("\n")[2], after.partition("\n")[0]
    if any(pattern.match(word + line_after) for pattern in (_MONTH, DATED_MONTH, _IDIOM)):
        return True
    previous = "".join(line_before.split()[-1:]).strip(".").lower()
    is_by_name = previous in TITLES or previous.endswith(_END) or line_after.lstrip()[:1] in (_GIVEN, _FAMILY)
    if not may_be_a_thing(word) or is_by_name or _SPOKEN_OF.match(line_after):
        return False
    if _OWN_FIRM.match(line_after):
        return False
    if _THING_AFTER.match(line_after) or (word.lower() in TOOLS and _TOOL_BEFORE.search(line_before)):
        return True
    # "Grace Smith" may be she under an earlier name, and "Grace Memorial" is not.
    if following := _CAPITAL_AFTER.match(line_after):
        return start > 0 and (match[1] == _FAMILY or name_status(following[1].title()) == "no")
    if _CAPITAL_BEFORE.search(line_before):
        return not _PROSE_AFTER.match(line_after)
    line = (line_before + word + line_after).translate(_NO_MARKS)
    is_item = _LIST_BEFORE.search(line_before) and _LIST_AFTER.match(line_after)
    return bool(is_item and (_SKILLS.search(before) or _LIST_OF_THINGS.search(line)))


def _marked(text: str, given: Sequence[str], family: Sequence[str]) -> str:
    text, firsts, lasts = text.translate(_NO_MARKS), _spellings(given), _spellings(family)
    places = sorted((start, -len(form), form) for form in firsts | lasts for start in _places(text, form))
    pieces, done = [], 0
    for start, _, form in places:
        if start >= done:
            kind = _FAMILY if form not in firsts else _EITHER if form in lasts else _GIVEN
            pieces += [text[done:start], kind, form, _END]
            done = start + len(form)
    return "".join([*pieces, text[done:]])


def _places(text: str, word: str) -> Iterator[int]:
    """Where it stands as a whole word, outside any slot."""
    start = -1
    while (start := text.find(word, start + 1)) >= 0:
        before, after = text[start - 1 : start] if start else "", text[start + len(word) :][:1]
        if not (before.isalnum() or after.isalnum() or before in ("_", "{") or after in ("_", "}")):
            yield start


def _spellings(words: Sequence[str]) -> set[str]:
    """Each word with or without accents. One that is also an English word needs its capital."""
    forms = set()
    for word in (piece for whole in words for piece in {whole, *whole.split("-")} if piece):
        for spelled in (word, fold(word).title(), word.translate(_UMLAUTS)):
            forms |= {spelled, spelled.upper()} | (set() if is_english_word(word) else {spelled.lower()})
    # A heading may be hyphenated where the same name, further down, is not.
    return forms | {word.replace("-", "") for word in words}
