"""Tells a month from the name that is spelt like it."""

import re

_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|(?:oct|nov|dec)(?:ober|ember)?)"
)
_YEAR = r"(?:(?:19|20)\d\d|['’]\d\d\b)"
_TO = r" ?(?:[-–—]|to\b) ?"
DATED_MONTH = re.compile(
    rf"\b{_MONTH}\b\.?(?:"
    rf"(?:{_TO}{_MONTH}\.?)?[,/-]?\s?(?:\d\d?(?:st|nd|rd|th)?,? )?{_YEAR}"  # "Jan 2020", "Jan 5, 2020", "Jun-Aug '19"
    rf"|[ /-]\d\d{_TO}(?:{_MONTH}\b|(?i:present|now|date)\b)"  # "Jun 15 - Jan 20"
    rf")|(?<=\d\d [-–—] ){_MONTH}\.?[ /-]\d\d\b|(?<=\d\d[-–—]){_MONTH}\.?[ /-]\d\d\b|(?<=\d\d to ){_MONTH} \d\d\b"
)
MONTHS_LIKE_NAMES = frozenset({"jan", "mar", "apr", "may", "jun", "jul", "aug", "sep"})
"""By their first three letters."""
