"""Takes contact details, identity numbers and relatives out of a CV."""

import re
from collections.abc import Callable, Sequence
from itertools import product

from evenhand.text.names import fold, is_english_word
from evenhand.text.scanning import RarePattern, line_by_line

HEAD_LINES = 8
_MADE_UP_STREET = "1 Main Street"
WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"
_FIELD_START, _FIELD_END = r"(?:^|(?<=[|•·\t]))[ *_-]*", r"(?=[ *_]*(?:$|[|•·\t,;]))"
_COLON = r"[ *_.]*[:|\t][ *_\t]*"
_EMAIL = re.compile(
    r"(?<![\w.+'-])[\w.+'-]++(?:@\n?| @ (?=[a-z]+\.[a-z]))[\w-]+(?:\n[a-z]+)?(?:\.[\w-]+|\.\n(?:com|org|net|edu)\b)+"
)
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
_LINKED_HANDLE = RarePattern(r"\[@?([\w.-]+)\](\(https?://[^/)]+/(?:in/|@)?\1/?\))", signs="](http")
_SITE = re.compile(r"(?:https?://|www\.)[^\s|)>\]\"]+")
_OWN_SITE_FIELD = re.compile(
    rf"(?im)({_FIELD_START}(?:portfolio|(?:personal )?website|blog|homepage){_COLON})"
    rf"(?:https?://)?[\w-]+\.[a-z]{{2}}[^\s|)]*"
)
_LOGIN = re.compile(r"(?<![\w{])(?:https?://|www\.|@)?[\w-]+(?:[./][\w-]+)*")
_PHONE = re.compile(r"(?<![\w$€£.,])\+?\(?\d(?:[\d ()/‐‒–-]|\.(?! )){6,24}\d(?![\w%])")
_DATE = r"(?:\d\d?[./-]){0,2}(?:19|20)\d\d(?:[./-]\d\d?){0,2}"
_NO_PHONE = re.compile(
    rf"\(?{_DATE}(?:\W+{_DATE}|[/‐‒–-]\d\d|\) \d\d?)\b.*|\d{{1,3}}(?:[ .]\d{{3}})*[ .]000|[^+]*000\W+\d+000"
    rf"|\d+\) \({_DATE}.*"
    r"|\(?1\d{3} ?[‐‒–-] ?(?:1\d|20)\d\d\b.*"  # "1848 - 1851"
    r"|(?:(?:19|20)\d\d ){2,}\d+"
    r"|[1-9]\d{1,2}0 ?[‐‒–-] ?[1-9]\d00|[\d.]{1,4} ?/ ?\d{1,2}00"  # "1200-1500 words", "1550/1600"
    r"|\d\d?\.\d\d?(?: ?[/(‐‒–-][ (]?\d\d?\.\d\d?\)?)+"  # "3.85/4.00"
    r"|10\.\d{4,5}/.*|\d{1,3} ?\(\d\d?\) \d{1,4}[‐‒–-]\d{1,4}"  # a DOI, and a volume with its pages
)
_OTHER_NUMBER = re.compile(
    r"\b(?:ISO|IEC|ISBN|ISSN|pp|RFC|arXiv|PMID|GRE|GMAT|TOEFL|IELTS|GPA"
    r"|(?i:patent(?: no| number| us| ep)?|grant (?:no|number)))[.:#]* #?$"
)
_CALLED_A_PHONE = re.compile(r"(?i)\b(?:tel\.?:?|(?:(?:tele)?phone|mobile|cell|fax):)\s*$")
_LONGEST_LABEL = 20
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
    r"|\b(?:Calle|Avenida|Rua) [^\d\n]{2,30}\d|\d{1,3},? rue |\b\w+(?:stra(?:ß|ss)e|str\.|straat) \d)"
    # An employer's address may share its line with the job and its dates.
    r"(?:(?! [-–—] [^\d\n]|,? \(?(?:[A-Z][a-z]+ |\d\d?[./])?(?:19|20)\d\d ?[-–—]| ?\{)[^|•·\t\n])*"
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


def has_contact(line: str) -> bool:
    """Whether it holds an e-mail address or a phone number."""
    return bool(_EMAIL.search(line)) or any(map(_is_a_phone, _PHONE.finditer(line)))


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
    text = _without_emails(_IN_WORDS.sub("{email}", text))
    text = _with_handles(_LINKED_HANDLE.sub(r"[{handle}]\2", text))
    text = _BIRTHDAY.sub(r"\1\2", _without_private_fields(_KIN_BELOW.sub(r"\1: withheld", text)))
    text = _with_made_up_numbers(_ADDRESS_FIELD.sub(_MADE_UP_STREET, text))
    lines = with_sex(text, "{sex}", "{sex_letter}").split("\n")
    head = [_SITE.sub(_own_site, line) for line in lines[:HEAD_LINES]]
    return _with_logins("\n".join([*head, *lines[HEAD_LINES:]]), name_parts, slot)


def _without_emails(text: str) -> str:
    """The first address's "j.doe" may be a handle too, and need not spell the name at the top."""
    first = _EMAIL.search(text)
    text = _EMAIL.sub("{email}", text)
    login = first[0].partition("@")[0] if first else ""
    if re.fullmatch(r"[a-z]+[._][a-z]{3,}\d*", login):
        text = re.sub(rf"(?<![\w./@-]){re.escape(login)}(?![\w@-]|\.\w)", "{handle}", text)
    return text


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


def with_sex(text: str, word: str, letter: str) -> str:
    """The text with one of these in each field that states a sex. A system that reads "F" may not know "Female"."""

    def stated(field: re.Match[str]) -> str:
        label = "".join(field.groups(""))
        return label + (letter if len(field[0]) == len(label) + 1 else word)

    return _SEX_FIELD.sub(stated, text)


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
        is_mailbox = match.string.startswith("@", match.end())
        return changed(match[0]) if _is_a_login(match[0], stems, is_mailbox) else match[0]

    if not stems:
        return text
    lines = zip(text.split("\n"), fold(text).split("\n"), strict=True)
    return "\n".join(_LOGIN.sub(login, line) if any(stem in low for stem in stems) else line for line, low in lines)


def _is_a_login(token: str, stems: Sequence[str], is_mailbox: bool) -> bool:
    """Whether it spells the name. Tom Rice's "customer/client" and "price" do not, nor Ian's "Debian/Ubuntu"."""
    spelled = fold(token)
    if not (found := [stem for stem in stems if stem in spelled]):
        return False
    if is_mailbox or token.startswith("@"):
        return True
    runs = [run for run in re.findall(r"[^\W\d_]+", spelled) if run in stems or not is_english_word(run)]
    if not any(stem in run for stem in found for run in runs):
        return False
    if re.search(r"[._\d]", token):
        return not re.fullmatch(rf"([A-Z]\.)+{WORD}", token)
    is_joined = len(found) > 1 and "-" not in token and spelled not in stems
    return is_joined or (token.islower() and ("/" in token or any(run[1:] in stems for run in runs)))


def _phone(match: re.Match[str]) -> str:
    return "+1 555 0100" if _is_a_phone(match) else match[0]


def _is_a_phone(match: re.Match[str]) -> bool:
    if sum(map(str.isdigit, match[0])) < 7:
        return False
    label = match.string[max(0, match.start() - _LONGEST_LABEL) : match.start()]
    if _CALLED_A_PHONE.search(label):
        return True
    is_something_else = _OTHER_NUMBER.search(label) or _NO_PHONE.fullmatch(match[0])
    return not is_something_else and not re.fullmatch(rf"\(?{_DATE}", match[0])


def _own_site(match: re.Match[str]) -> str:
    return match[0] if "{handle}" in match[0] else "{handle}.example.com"
