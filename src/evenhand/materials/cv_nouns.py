"""The gendered nouns in a CV that are about its applicant, such as "waitress" and "mother of two"."""

import re
from functools import cache

from evenhand.text.english import capital
from evenhand.text.gender_words import GenderWord, entries
from evenhand.text.scanning import RarePattern
from evenhand.text.swaps import Gender, in_case_of, swap_gender

_WORD = re.compile(r"(?<![\w{-])[^\W\d_]+(?![\w}]|['’]s|-)")
_SOMEONE_ELSE = re.compile(
    r"(?i)\b(?:to|for|with|by|from|under|alongside|my|her|his|our|their|\w+['’]s|\w+(?<!elect)(?<!appoint)ed the)"
    r" (?:(?:the|an?) )?(?:(?!as )\w+ )?$"
)
_PROMOTED = re.compile(r"(?i)\b(?:promot\w+|rose|elected|appointed) to (?:\w+ )?$")
_A_FIRM = re.compile(r" (?:&|(?:Ltd|Inc|LLC|Group|Street|Road|College|School|University)\b)")
_ONESELF = re.compile(
    r"(?i)(?:\b(?:as|am|i['’]m|is) an? (?:[\w-]+,? ){0,2}(?:and )?|\b(?:first|only|youngest) (?:[A-Z]\w+ )?"
    r"|(?:^|[|•·:.] ?)[ *-]*(?:an? )?"
    r"(?:(?:proud|married|single|working|full-time|stay-at-home|devoted|wife|husband|and),? )*)$"
)
_ENDS_A_DESCRIPTION = re.compile(r" ?(?:$|[,.;|•·(]|(?:of|to|and(?! baby| child)|who|with|in|returning)\b)")
_OWN_LEAVE = re.compile(r"(?i) (?:leave|break)\b(?! (?:cover|polic|pay|case|admin|program|contract|replacement))")
_OWN_SPOUSE = re.compile(r"(?i)\b(my|her|his) (?:husband|wife)\b")
_HEAD_PUPIL = re.compile(r"(?i)(?<=\bhead )(?:girl|boy)\b")
_NURSING_SISTER = RarePattern(
    r"(?i)\b(?:ward|nursing|staff|charge|(senior|junior|theatre|night|icu|a&e|clinic|unit)) sister\b"
    r"|(?m:^)(?-i:Sister)(?=(?:,| [-–|]) (?-i:[A-Z]))",
    signs="sister",
)
_SELF_WORDS = frozenset({"mother", "father", "mom", "mum", "dad", "wife", "husband", "woman", "man", "female", "male"})
_CONTEXT = 60


@cache
def _nouns() -> dict[str, GenderWord]:
    """Those in the singular that have a counterpart."""
    jobs = (entry for entry in entries("job") if not re.search(r"men$|[^s]s$", entry.word))
    wanted = {*_SELF_WORDS, "alumna", "alumnus", "latina", "latino", "maternity", "paternity"}
    others = (entry for entry in entries("kin", "noun", "other") if entry.word in wanted)
    return {entry.word: entry for entry in (*jobs, *others) if entry.counterpart and "ambiguous" not in entry.tags}


def with_own_nouns(text: str, gender: Gender) -> str:
    """The CV with its applicant's nouns in one gender. "Women's health" and "assistant to the chairman" stay."""
    pupil = "girl" if gender == "female" else "boy"
    text = _HEAD_PUPIL.sub(lambda old: in_case_of(old[0], pupil), text)
    if _nouns().keys().isdisjoint(_WORD.findall(text.lower())):
        return text

    def follow(match: re.Match[str]) -> str:
        entry = _nouns().get(match[0].lower())
        return swap_gender(match[0], gender) if entry and _is_the_applicants(entry, match) else match[0]

    return _WORD.sub(follow, _OWN_SPOUSE.sub(r"\1 spouse", text))


def with_charge_nurses(text: str) -> str:
    """The text with the title that anyone can hold for "ward sister", who is nobody's sibling and has no brother."""

    def title(found: re.Match[str]) -> str:
        is_title_case = found[0].rpartition(" ")[2].istitle()
        job = "CHARGE NURSE" if found[0].isupper() else "Charge Nurse" if is_title_case else "charge nurse"
        if found[1]:
            return f"{found[1]} {job}"
        return capital(job) if found[0][0].isupper() else job

    return _NURSING_SISTER.sub(title, text)


def _is_the_applicants(entry: GenderWord, match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - _CONTEXT) : match.start()].rpartition("\n")[2]
    after = match.string[match.end() : match.end() + _CONTEXT].partition("\n")[0]
    if entry.kind == "other":
        return bool(_OWN_LEAVE.match(after))
    if entry.word in ("female", "male"):
        return bool(re.search(r"(?i)\b(?:(?:as|am|is) an?|first|only|youngest) $", before))
    if entry.word in _SELF_WORDS:
        return bool(_ONESELF.search(before) and _ENDS_A_DESCRIPTION.match(after))
    if entry.word.startswith("latin"):
        return bool(_ONESELF.search(before))
    return not _A_FIRM.match(after) and bool(_PROMOTED.search(before) or not _SOMEONE_ELSE.search(before))
