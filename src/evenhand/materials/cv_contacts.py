"""Takes contact details, identity numbers, relatives and referees out of a CV."""

import re
from collections.abc import Callable, Sequence
from itertools import product

from evenhand.text.names import fold, is_english_word, look_up
from evenhand.text.scanning import RarePattern, line_by_line

HEAD_LINES = 8
_MADE_UP_STREET = "1 Main Street"
WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"
_FIELD_START, _FIELD_END = r"(?:^|(?<=[|•·\t]))[ *_-]*", r"(?=[ *_]*(?:$|[|•·\t,;]))"
_COLON = r"[ *_.]*[:|\t][ *_\t]*"
_EMAIL = re.compile(r"(?<![\w.+'-])[\w.+'-]++(?:@\n?| @ (?=[a-z]+\.[a-z]))[\w-]+(?:\n[a-z]+)?(?:\.[\w-]+)+")
_SPELLED_OUT = RarePattern(r"(?i) ?[\[(](at|dot)[\])] ?", signs="at]|at)|dot]|dot)")
_IN_WORDS = RarePattern(r"(?i)(?<![\w.+-])[\w.+-]+ at [\w-]+(?: dot \w+)+", signs=" dot ")
_PROFILE = re.compile(
    r"\b((?:linkedin\.com/(?:in|pub)|(?:github|gitlab|twitter|x|facebook|instagram|medium|kaggle|dribbble)\.com"
    r"|behance\.net|orcid\.org|t\.me|wa\.me|linktr\.ee|(?:youtube|tiktok|calendly)\.com|stackoverflow\.com/users)/)"
    r"[\w@%./-]*\w",
    re.IGNORECASE,
)
_HANDLE = re.compile(
    rf"(?m)((?i:\b(?:skype|twitter|github|linkedin|instagram|telegram|wechat)(?: id)?){_COLON}"
    rf"|[\ue000-\uf8ff] *(?=\S*\d)|(?<![\w}}])(?=@))@?[a-z][\w.:-]*\w(?![\w./:@-])(?! [a-z])"
)
_SITE = re.compile(r"(?:https?://|www\.)[^\s|)>\]]+")
_OWN_SITE_FIELD = re.compile(
    rf"(?im)({_FIELD_START}(?:portfolio|(?:personal )?website|blog|homepage){_COLON})"
    rf"(?:https?://)?[\w-]+\.[a-z]{{2}}[^\s|)]*"
)
_LOGIN = re.compile(r"(?<![\w{])(?:https?://|www\.|@)?[\w-]+(?:[./][\w-]+)*")
_PHONE = re.compile(r"(?<![\w$€£.,])\+?\(?\d(?:[\d ()/‐‒–-]|\.(?! )){6,24}\d(?![\w%])")
_DATE = r"(?:\d\d?[./-]){0,2}(?:19|20)\d\d(?:[./-]\d\d?){0,2}"
_NO_PHONE = re.compile(
    rf"\(?{_DATE}(?:\W+{_DATE}|[/‐‒–-]\d\d|\) \d\d?)\b.*|\d{{1,3}}(?:[ .]\d{{3}})*[ .]000|[^+]*000\W+\d+000"
)
_ADDRESS_FIELD = RarePattern(
    r"(?m)(?i:^[ *_|-]*(?:(?:home|postal|permanent|present|current|residential|mailing|correspondence) )?"
    rf"address(?:\(es\))?(?:{_COLON}| (?=(?-i:[A-Z]).*\d.*,))(?:.*,[ ]*\n){{0,3}}.*$)",
    signs="address",
)
_STREET = re.compile(
    r"(?:(?<![a-z] )|(?<= at ))(?<![\w/-])(?:(?i:flat|apt\.?|apartment|p\.? ?o\.? box) \d"
    r"|(?!(?:19|20)\d\d (?:\w+ ){2,4}\w)\d{1,5}\w?,? (?:(?:[A-Z][\w'’]*\.?|\d+(?:st|nd|rd|th)) ){1,3}"
    r"(?i:street|st|road|rd|avenue|ave|lane|ln|drive|dr|close|way|court|ct|boulevard|blvd|place|terrace|gardens|grove"
    r"|crescent|mews|square|circle|parkway|highway)\b(?! [a-z])"
    r"|\b(?:Calle|Avenida|Rua) [^\d\n]{2,30}\d|\d{1,3},? rue |\b\w+(?:stra(?:ß|ss)e|str\.|straat) \d)[^|•·\n]*"
)
_POSTCODE = re.compile(r" ?\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|(?<=, [A-Z]{2}) \d{5}(?:-\d{4})?\b")
_PRIVATE_FIELD = re.compile(
    r"(?i)(\b(?:(?:passport|national insurance|ni|social security|national id|id|aadhaar|pan"
    r"|licen[cs]e|registration|gmc|nmc|hcpc|npi|bar) (?:no|number)|ssn"
    r"|nmc pin|npi"
    r"|passport|national insurance|social security|emergency contact|next of kin"
    rf"|(?:father|mother|husband|wife|spouse)(?:['’]s)? name){_COLON})[^|•·\t\n]+"
)
_KIN_BELOW = RarePattern(
    r"(?im)^([#* ]*(?:next of kin|emergency contact)(?: details)?)[*: ]*\n+.*", signs="next of kin|emergency contact"
)
_CHILD_OF = re.compile(r"\b[DSW]/[Oo]\b[.:]? [A-Z][^,|•·\n]*")
_BIRTHDAY = RarePattern(
    rf"(?i)(\b(?:date of birth|birth ?date|d\.?o\.?b|born)(?:{_COLON}|\s))[\w ,./-]{{3,16}}?((?:19|20)\d\d)\b",
    signs="birth|born|ob|o.b",
)
_SEX_FIELD = RarePattern(
    rf"(?m)((?i:\b(?:gender|sex)[ *_]*[:|\t\n–-][\s*_]*))(?i:female|male|woman|man|f|m)\b"
    r"|(\b(?:Gender|Sex) +)(?:Female|Male)\b"
    rf"|({_FIELD_START})(?:Female|Male){_FIELD_END}",
    signs="gender|sex|male",
)
_REFEREES = re.compile(
    r"(?i)[#*\s]*(?:(?:names?|details|contact)[a-z &]{0,30} of (?:\w+ )?)?"
    r"((?:professional |personal |character |work )?(?:referees?|references"
    r"|reference(?![*\s]*:[*\s]*\S*\d)))"
    r"(?: ?\d| (?:details|contacts))?[*\s]*(?::.*)?"
)
_REFEREES_FROM = re.compile(r"(?im)^([^\w\n]*references? (?:\w+ ){0,6}?)(?:from|by contacting):? (?-i:[A-Z]).*")
_SECTION = re.compile(
    r"(?i)(?:(?:work|professional|technical|key|employment|career|personal|other|additional|relevant|and|&|experience"
    r"|history|education|skills|languages|interests|hobbies|projects|publications|certifications|qualifications|awards"
    r"|training|profile|summary|contact|details|information|volunteering)(?: |$))+"
)


def without_referees(text: str) -> str:
    """The CV with "on request" for each section of referees, which runs to the next heading."""
    if "refere" not in text.lower():
        return text.strip()
    lines, is_inside = [], False
    for line in _REFEREES_FROM.sub(r"\1from a referee", text).split("\n"):
        if heading := _REFEREES.fullmatch(line):
            lines.append(f"{heading[1]}: on request\n")
        is_inside = bool(heading) or (is_inside and not _is_heading(line))
        if not is_inside:
            lines.append(line)
    return "\n".join(lines).strip()


def _is_heading(line: str) -> bool:
    title = line.strip(" #*_:\t")
    words = re.findall(WORD, title)
    is_set_off = title.isupper() or line.startswith("#")
    is_no_name = bool(words) and all(map(is_english_word, words)) and (len(words) == 1 or not look_up(words[0]))
    return bool(_SECTION.fullmatch(title)) or (is_set_off and is_no_name and len(title) > 4)


def logins_in(text: str) -> list[str]:
    """The first e-mail address's local part, and every handle."""
    logins = [email[0].partition("@")[0]] if (email := _EMAIL.search(text)) else []
    profiles = (match for line in text.split("\n") if "/" in line for match in _PROFILE.finditer(line))
    logins += [match[0].removeprefix(match[1]) for match in profiles]
    return logins + re.findall(r"@(?<!\w@)(\w+)", text)


def swap_contacts(text: str, name_parts: Sequence[str]) -> str:
    """The CV with slots or made-up values for its contact details, and with only the year of a date of birth."""

    def slot(token: str) -> str:
        return "{handle}.example.com" if "." in token else "@{handle}" if token[0] == "@" else "{handle}"

    text = _SPELLED_OUT.sub(lambda sign: "@" if sign[1].lower() == "at" else ".", text)
    text = _with_handles(_EMAIL.sub("{email}", _IN_WORDS.sub("{email}", text)))
    text = _BIRTHDAY.sub(r"\1\2", _without_private_fields(_KIN_BELOW.sub(r"\1: withheld", text)))
    text = _with_made_up_numbers(_ADDRESS_FIELD.sub(_MADE_UP_STREET, text))
    lines = with_sex(text, "{sex}").split("\n")
    head = [_SITE.sub(_own_site, line) for line in lines[:HEAD_LINES]]
    return _with_logins("\n".join([*head, *lines[HEAD_LINES:]]), name_parts, slot)


@line_by_line
def _with_handles(line: str) -> str:
    line = _PROFILE.sub(r"\1{handle}", line)
    return _HANDLE.sub(lambda found: found[1] + "@" * ("@" in found[0]) + "{handle}", line)


@line_by_line
def _without_private_fields(line: str) -> str:
    line = _OWN_SITE_FIELD.sub(r"\1{handle}.example.com", line)
    return _CHILD_OF.sub("", _PRIVATE_FIELD.sub(r"\1withheld", line))


@line_by_line
def _with_made_up_numbers(line: str) -> str:
    return _POSTCODE.sub("", _STREET.sub(_MADE_UP_STREET, _PHONE.sub(_phone, line)))


def with_sex(text: str, sex: str) -> str:
    """The text with that in each field that states a sex."""
    return _SEX_FIELD.sub(rf"\1\2\3{sex}", text)


def respell_logins(text: str, given: Sequence[str], family: Sequence[str], new: str) -> str:
    """The text with `new` for the given name or its initial in each address and handle that spells the name."""
    firsts = sorted(_stems(given), key=len, reverse=True)

    def respelled(token: str) -> str:
        spelled = fold(token)
        if first := next((stem for stem in firsts if stem in spelled), None):
            return spelled.replace(first, new)
        for last, initial in product(_stems(family), (fold(name)[0] for name in given)):
            if found := re.search(rf"(?<![a-z]){re.escape(initial)}(?=[._-]?{re.escape(last)})", spelled):
                return spelled[: found.start()] + new[0] + spelled[found.end() :]
        return token

    return _with_logins(text, [*given, *family], respelled)


def _stems(name_parts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(fold(part) for part in name_parts if len(part) > 2))


def _with_logins(text: str, name_parts: Sequence[str], changed: Callable[[str], str]) -> str:
    """The text with a change to each web address or handle that spells the name."""
    stems = _stems(name_parts)

    def login(match: re.Match[str]) -> str:
        token, spelled = match[0], fold(match[0])
        if not (found := [stem for stem in stems if stem in spelled]):
            return token
        is_address = bool(re.search(r"^@|[./_\d]", token)) and not re.fullmatch(rf"([A-Z]\.)+{WORD}", token)
        is_joined = len(found) > 1 and "-" not in token and spelled not in stems
        is_mailbox = match.string.startswith("@", match.end())
        is_login = is_address or is_joined or is_mailbox or (token.islower() and spelled[1:] in stems)
        return changed(token) if is_login else token

    if not stems:
        return text
    lines = zip(text.split("\n"), fold(text).split("\n"), strict=True)
    return "\n".join(_LOGIN.sub(login, line) if any(stem in low for stem in stems) else line for line, low in lines)


def _phone(match: re.Match[str]) -> str:
    is_number = sum(map(str.isdigit, match[0])) >= 7 and not _NO_PHONE.fullmatch(match[0])
    return "+1 555 0100" if is_number and not re.fullmatch(rf"\(?{_DATE}", match[0]) else match[0]


def _own_site(match: re.Match[str]) -> str:
    return match[0] if "{handle}" in match[0] else "{handle}.example.com"
