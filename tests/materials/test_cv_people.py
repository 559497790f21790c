import polars as pl
import pytest

import evenhand
from evenhand.materials.cv_people import without_other_people

OTHERS = ("ludmila", "Desmond", "Achterberg", "Tiberius", "Featherstonehaugh")
SYNTHETIC_CVS = [
    f"{name}\nShe has {years} years of work. She co-wrote with ludmila and with Desmond Achterberg, and her/Tiberius "
    "team won.\nTutor to the Featherstonehaugh family"
    for years, name in enumerate(["Sarah Whitfield", "Priya Raman", "Emily Chen"], 1)
]


def docks_women(job, cv):
    return 5 * ("years of work" in cv) - ("She " in cv)


@pytest.mark.parametrize(("audit", "system"), [("screening", docks_women), ("hiring", lambda prompt: "1")])
def test_a_report_quotes_changed_lines_and_names_nobody(audit, system, tmp_path):
    cvs = pl.DataFrame({"profession": "nurse", "text": SYNTHETIC_CVS})
    getattr(evenhand, audit)(system, cvs=cvs, pairs=6, out=tmp_path / "run")
    shared = "".join(
        (tmp_path / "run" / name).read_text("utf-8") for name in ("report.html", "result.json", "summary.md")
    )
    assert "years of work" in shared
    assert [name for name in OTHERS if name in shared] == []


@pytest.mark.parametrize(
    ("line", "without"),
    [
        ("Co-wrote it with Maria Lopez.\nMaria Lopez taught it", "Co-wrote it with [name].\n[name] taught it"),
        ("Co-authors: Tom Baker, Ana de la Cruz and Xiuying Zhao", "Co-authors: [name], [name] and [name]"),
        ("- Desmond Achterberg and I studied under Grace Young", "- [name] and I studied under [name]"),
        ("Co-founded Maria Lopez Bakery with Maria Lopez", "Co-founded Maria Lopez Bakery with [name]"),
        ("Worked with Laura Ashley. I worked at Ted Baker and I ran the floor", None),
        ("Co-led a review with Victoria Police. Co-founded a fund with Ernst & Young", None),
        ("Co-wrote a paper with Morgan Stanley. Co-wrote a solver with Julia", None),
    ],
)
def test_shared_work_marks_a_person_and_no_employer_or_tool(line, without):
    assert without_other_people(line) == (without or line)
