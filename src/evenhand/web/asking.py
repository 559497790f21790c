"""Turns a command's refusal into a question, and the answers into options."""

from dataclasses import dataclass, field
from typing import NamedTuple

from multidict import MultiMapping

from evenhand.errors import InputError
from evenhand.settings import as_list
from evenhand.web.forms import Options, fields_of
from evenhand.web.sketch import FileSketch
from evenhand.web.tasks import PageTask
from evenhand.web.words import COLUMNS, ENDS, VALUES, before_flags, label_of, without_flags

_MOST_LABELS = 50
_MEANINGS = {"unknown": "Not known", "nonbinary": "Non-binary"}
_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "utf-16-le": "Unicode (UTF-16)",
}


class Offer(NamedTuple):
    text: str
    setting: str
    """What choosing it sets, as OPTION:VALUE. Empty if it sets nothing."""


@dataclass(frozen=True)
class Doubt:
    """One thing to settle, by an offer or by typing the end of a setting."""

    subject: str
    offers: list[Offer]
    typed: Offer | None = None


@dataclass(frozen=True)
class Query:
    text: str
    cause: str = ""
    doubts: list[Doubt] = field(default_factory=list)
    replaces: str | None = None
    """An option whose present values the answers take the place of."""
    is_asked_once: bool = False
    """Whether the audit would run without an answer, so that the form must insist on one."""
    beside: str | None = None
    """The option beside which to ask, if no refusal says."""


def unsaid(task: PageTask, options: Options) -> InputError | None:
    """What the page needs and the command would assume. To take a harm for a benefit names the wrong side."""
    if missing := next((option for option in task.needed if option not in options), None):
        return InputError(f"Choose “{label_of(missing)}”.", option=missing)
    for option, (column, *_) in ENDS.items():
        if column in options and option not in options:
            return InputError(f"Say which of these holds for “{options[column]}”, and run again.", option=option)
    return None


def part_time_query(task: PageTask, sketch: FileSketch) -> Query | None:
    """Only the file's owner knows whether pay is scaled already, and a wrong guess makes a gap or hides one."""
    times = [(option, column) for option in ("fte", "hours") for column in sketch.likely(option)]
    if task.command != "pay" or not times:
        return None
    option, column = times[0]
    offers = [
        Offer(f"What they are really paid: allow for “{column}”", f"{option}:{column}"),
        Offer("A rate for full time, or for an hour", ""),
    ]
    return Query(
        "For part-timers, what does this column hold?", "", [Doubt("", offers)], is_asked_once=True, beside="pay"
    )


def query_for(refusal: InputError, options: Options) -> Query:
    """A refusal that offers nothing to choose is shown as it is, with fields' labels for flags."""
    option, column, choices = refusal.option, refusal.column, refusal.choices
    cause, whole = before_flags(str(refusal)), without_flags(str(refusal))
    # These have remedies that are not among the answers.
    if option in ("where", "rows") or (len(choices) > 2 and option == "positive" and "--score" in str(refusal)):
        cause = whole
    if option == "label" and column and 0 < len(choices) <= _MOST_LABELS:
        doubts = [_meaning_of(label, column, refusal.meanings) for label in choices]
        return Query(f"What does {'each of these' if choices[1:] else 'this'} mean in “{column}”?", cause, doubts)
    if option in ("positive", "truth_positive") and column and 0 < len(choices) <= _MOST_LABELS:
        is_addition = len(choices) == 1 and option in options
        doubts = [_yes_or_no(label, column, option, is_addition) for label in choices]
        outcome = "the harm" if options.get("adverse") else "the good outcome"
        yes = outcome if option == "positive" else "yes"
        return Query(f"In “{column}”, which of these count as {yes}?", cause, doubts, None if is_addition else option)
    if option == "bands" and column:
        offers = [Offer("No bands: each number is a group's code", f"bands:{column}=none")] if choices else []
        typed = Offer("Bands start at (such as 40, or 30,40,50)", f"bands:{column}=")
        return Query(f"Where should “{column}” be divided?", cause, [Doubt("", offers, typed)])
    if option == "lower_is_better" and option in options:
        offers = [Offer("1 is the best", "lower_is_better:true"), Offer("1 is the worst", "scale:rank")]
        return Query("Which end of the ranks is the good one?", cause, [Doubt("", offers)])
    if option == "encoding":
        offers = [Offer(text, f"encoding:{name}") for name, text in _ENCODINGS.items()]
        return Query("Which alphabet was the file saved in?", cause, [Doubt("", offers)])
    asked = {
        "decimal": "Which is the decimal mark in this file?",
        "sheet": "Which sheet holds the data?",
        "where": "Which rows should be audited?",
        "rows": "Why do people have several rows?",
        "copies": "Why are many rows identical?",
        "held_out": "Which rows were held out?",
        "reference": "Which group should the others be compared with?",
    }
    if option in asked and choices and (column or option != "where"):
        texts = VALUES if option in ("decimal", "rows", "copies") else {}
        offers = [Offer(texts.get(choice, choice), f"{option}:{choice}") for choice in choices]
        return Query(asked[option], cause, [Doubt("", offers)], option if option == "reference" else None)
    return Query(whole)


def _meaning_of(label: str, column: str, meanings: tuple[str, ...]) -> Doubt:
    setting = f"label:{column}:{label}="
    texts = _MEANINGS | {label: f"It really is {label}"}
    offers = [Offer(texts.get(meaning, meaning.capitalize()), setting + meaning) for meaning in meanings]
    return Doubt(label or "A blank cell", offers, Offer("The number", setting) if {*meanings} <= {"unknown"} else None)


def _yes_or_no(label: str, column: str, option: str, is_addition: bool) -> Doubt:
    """Every label that is not a yes is a no, unless it resembles one, as "Hired - internal" does "Hired"."""
    no = f"label:{column}:{label}=no" if is_addition else ""
    undecided = Offer("Not decided: leave out", f"label:{column}:{label}=unknown")
    return Doubt(label, [Offer("Yes", f"{option}:{label}"), Offer("No", no), undecided])


def place_of(refusal: InputError, options: Options) -> str | None:
    """The option beside which to ask: the one that names the column, or else the one that settles it."""
    naming = (option for option in COLUMNS if refusal.column in as_list(options.get(option)))
    return next(naming, refusal.option)


def settings_in(form: MultiMapping[str]) -> list[tuple[str, str]]:
    """The option and the value of each answer. What was typed goes before what was chosen."""
    found = []
    for number in range(_MOST_LABELS):
        typed = form.get(f"typed-{number}", "").strip()
        setting = form.get(f"start-{number}", "") + typed if typed else form.get(f"answer-{number}", "")
        option, _, value = setting.partition(":")
        if option:
            found.append((option, value))
    return found


def with_answers(task: PageTask, options: Options, form: MultiMapping[str]) -> Options:
    fields, answered = {field.option: field for field in fields_of(task)}, dict(options)
    for option, value in settings_in(form):
        if option in fields:
            answered[option] = [*answered.get(option, []), value] if fields[option].is_list else value
    return answered
