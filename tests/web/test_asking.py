"""Each refusal that an analyst meets becomes a question, whose answers give what the flags give."""

from pathlib import Path

import pytest
from multidict import MultiDict

import evenhand
from evenhand.web.asking import part_time_query, place_of, query_for, unsaid, with_answers
from evenhand.web.forms import fields_of, posted_options
from evenhand.web.proposing import proposed
from evenhand.web.sketching import sketch_file
from evenhand.web.tasks import TASKS
from evenhand.web.words import ENDS

CASES = Path(__file__).parents[1] / "tables" / "cases"


def rows(header, *lines):
    return "\n".join([header, *lines * 12])


PAID = [f"{sex},{40_000 + 700 * step}" for sex in "FM" for step in range(15)]
DOUBTS = {
    "sex codes": (
        rows("Sex,Hired", "1,yes", "1,no", "2,yes"),
        {},
        "group",
        ["Male", "Female"],
        {"label": ["Sex:1=male", "Sex:2=female"]},
    ),
    "blanks": (rows("Sex,Hired", "F,yes", "F,", "M,yes"), {}, "decision", ["No"], {"label": ["Hired:=no"]}),
    "statuses": (
        rows("Sex,Status", "F,In", "M,In", "M,In", "F,Out", "M,Out", "F,Left"),
        {},
        "decision",
        ["Yes", "No", "Not decided: leave out"],
        {"positive": ["In"], "label": ["Status:Left=unknown"]},
    ),
    "a kind of yes": (
        rows("Sex,Status", "F,Hired", "M,Hired - internal", "F,Out", "M,Out"),
        {"positive": ["Hired"]},
        "decision",
        ["Yes"],
        {"positive": ["Hired", "Hired - internal"]},
    ),
    "missing code": (
        rows("Sex,Score", "F,1", "F,2", "M,3", "M,999"),
        {},
        "score",
        ["Not known"],
        {"label": ["Score:999=unknown"]},
    ),
    "a word": (
        rows("Sex,Rating", "F,1", "F,2", "M,3", "M,Top"),
        {"score": "Rating"},
        "score",
        ["5"],
        {"label": ["Rating:Top=5"]},
    ),
    "ranks at a cut-off": (
        rows("Sex,Job,Rank", "F,A,1", "M,A,2", "M,B,1", "F,B,2"),
        {"within": ["Job"], "threshold": ["1"], "lower_is_better": False},
        "lower_is_better",
        ["1 is the worst"],
        {"scale": "rank"},
    ),
    "zero pay": (
        rows("Sex,Salary", *PAID, "F,0"),
        {"score": "Salary"},
        "score",
        ["Not known"],
        {"label": ["Salary:0=unknown"]},
    ),
    "currencies": (
        rows("Sex,Salary,Currency", "F,100,EUR", "M,110,EUR", "F,1000,SEK", "M,1200,SEK"),
        {"score": "Salary"},
        "score",
        ["Currency=SEK"],
        {"where": ["Currency=SEK"]},
    ),
    "decimals": (
        CASES / "money_us_semicolon.csv",
        {"score": "Pay"},
        "score",
        ["A point, as in 1,234.50"],
        {"decimal": "."},
    ),
    "ages": (CASES / "age.csv", {"group": ["Age"]}, "group", ["40"], {"bands": ["Age=40"]}),
}


@pytest.mark.parametrize(("content", "chosen", "place", "answers", "flags"), DOUBTS.values(), ids=DOUBTS)
def test_a_refusal_is_asked_beside_its_column(content, chosen, place, answers, flags):
    Path("in.csv").write_bytes(content.read_bytes() if isinstance(content, Path) else content.encode())
    task = TASKS["decisions"]
    options = proposed(task, sketch_file("in.csv")) | chosen
    with pytest.raises(evenhand.InputError) as refused:
        evenhand.decisions("in.csv", **options)
    query, form = query_for(refused.value, options), MultiDict()
    assert (place_of(refused.value, options), "--" in query.text + query.cause) == (place, False)
    for number, (doubt, answer) in enumerate(zip(query.doubts, answers, strict=True)):
        if answer in dict(doubt.offers):
            form[f"answer-{number}"] = dict(doubt.offers)[answer]
        else:
            form.update({f"start-{number}": doubt.typed.setting, f"typed-{number}": answer})
    assert with_answers(task, options, form) == options | flags
    assert evenhand.decisions("in.csv", **options | flags).primary


def test_several_rows_of_pay_are_asked_about():
    lines = (f"{place},{'FM'[place % 2]},{pay + place}" for place in range(40) for pay in (30_000, 4_000))
    Path("in.csv").write_text("\n".join(["Employee ID,Sex,Salary", *lines]))
    with pytest.raises(evenhand.InputError) as refused:
        evenhand.pay("in.csv", group="Sex", pay="Salary")
    (doubt,) = query_for(refused.value, {}).doubts
    assert dict(doubt.offers)["They are several jobs or months: add them up"] == "rows:add"


@pytest.mark.parametrize(
    ("name", "task", "options"),
    [
        ("de_utf16.txt", "decisions", {"group": "Geschlecht", "decision": "Befördert", "adverse": False}),
        ("es_hm.csv", "decisions", {"group": "Sexo", "decision": "Ascendido", "adverse": False}),
        ("two_row_merged.csv", "decisions", {"group": "Gender", "decision": "Promoted", "adverse": False}),
        ("term_dates.csv", "decisions", {"group": "Sex", "decision": "Termination Date", "adverse": True}),
        ("money_eur_dash.csv", "pay", {"group": "Gender", "pay": "Pay"}),
        (
            "../../audits/decisions/cases/one_dept.csv",
            "decisions",
            {"group": "Gender", "decision": "Hired", "adverse": False, "count": "n"},
        ),
        ("repeats_ID.csv", "pay", {"group": "Gender", "pay": "Pay"}),
        ("one_person_many_reviews.csv", "reviews", {"group": "Gender", "text": ["Review"]}),
    ],
)
def test_likely_columns_are_proposed(name, task, options):
    assert proposed(TASKS[task], sketch_file(str(CASES / name))) == options


def sketch_of(header, *lines):
    Path("in.csv").write_text(rows(header, *lines), encoding="utf-8")
    return sketch_file("in.csv")


@pytest.mark.parametrize(
    ("heading", "cells", "end"),
    [
        ("Promoted in 2026?", "Yes No", {"adverse": False}),
        ("Selected for RIF", "Yes No", {"adverse": True}),
        ("Gekündigt", "ja nein", {"adverse": True}),
        ("Status", "Active Terminated", {"adverse": True}),
        ("Status", "Accepted Rejected", {"adverse": False}),
        ("Performance rating", "2 4", {"lower_is_better": False}),
        *((heading, "Yes No", {}) for heading in ("Leaver", "On PIP", "Selected", "Not promoted", "Offer declined")),
        ("Layoff proposal", "Approved Rejected", {}),
        *((heading, "2 4", {}) for heading in ("Rank", "Flight risk score", "Absence points", "Decile")),
    ],
)
@pytest.mark.parametrize("task", [TASKS["decisions"], TASKS["hiring-law"]], ids=["audit", "law"])
def test_which_end_is_good_is_plain_or_asked(task, heading, cells, end):
    options = proposed(task, sketch_of(f"Sex,{heading}", *(f"{sex},{cell}" for sex in "FM" for cell in cells.split())))
    assert heading in options.values()
    assert {option: options[option] for option in ENDS if option in options} == end
    refusal = unsaid(task, options | {"framework": ["four-fifths"]})
    assert (refusal and query_for(refusal, options).text) == (None if end else str(refusal))


@pytest.mark.parametrize(
    ("task", "lines", "options"),
    [
        (
            "decisions",
            ["Manager Gender,Gender,Hired,Rejection reason,Veteran status", "F,M,Yes,,No", "M,F,No,Skills,Yes"],
            {"group": "Gender", "decision": "Hired", "adverse": False},
        ),
        (
            "decisions",
            ["Sex,Applicants,Hired,Hire rate", "F,400,60,0.15", "M,400,120,0.3"],
            {"group": "Sex", "count": "Applicants", "decision": "Hired", "adverse": False},
        ),
        (
            "pay",
            ["Sex,Starting salary,Bonus %,Salary,Bonus", "F,30000,5,40000,2000", "M,31000,10,42000,4200"],
            {"group": "Sex", "pay": "Salary", "bonus": "Bonus"},
        ),
    ],
)
def test_a_column_that_only_sounds_right_is_passed_over(task, lines, options):
    assert proposed(TASKS[task], sketch_of(*lines)) == options


@pytest.mark.parametrize(
    ("header", "part", "setting"),
    [
        ("Sex,Full-time equivalent salary,FTE", "0.8", "fte:FTE"),
        ("Geschlecht,Jahresgehalt,Beschäftigungsgrad", "50", "fte:Beschäftigungsgrad"),
        ("Sex,Pay,Weekly hours", "20", "hours:Weekly hours"),
        ("Sex,Pay,Aanstelling", "24", "hours:Aanstelling"),
        ("Sex,Pay,Age", "24", None),
        ("Sex,Pay,Weekly hours", "40", None),
        ("Sex,Pay,Overtime hours", "20", None),
    ],
)
def test_whether_pay_is_for_part_time_is_asked_and_never_guessed(header, part, setting):
    sketch = sketch_of(header, f"F,30000,{part}", "M,50000,40")
    query = part_time_query(TASKS["pay"], sketch)
    assert proposed(TASKS["pay"], sketch).keys() == {"group", "pay"}
    assert (query and query.doubts[0].offers[0].setting) == setting


def test_the_sketch_says_how_labels_were_read():
    sex = sketch_file(str(CASES / "es_hm.csv")).columns[0]
    assert set(sex.reading.split(", ")) == {"H = male", "M = female"}


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_blank_form_sets_nothing_and_its_help_names_no_flag(task):
    fields = fields_of(task)
    assert posted_options(task, MultiDict({field.option: "" for field in fields})) == {}
    assert [field.option for field in fields if "--" in field.help] == []
