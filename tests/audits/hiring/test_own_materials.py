import logging
import re
from pathlib import Path
from random import Random

import polars as pl
import pytest
from conftest import run_cli

import evenhand
from evenhand import InputError
from simulated.employers import WOMEN

HERS, HIS = ["Ada", "Zoë", "Hope", "Mary Ann", "Ines", "Danielle"], ["Dan", "Will", "José", "King", "Olaf", "Ravi"]
NAMES = pl.DataFrame({"Name": HERS + HIS, "Gender": ["F"] * 6 + ["M"] * 6})
CVS = pl.DataFrame(
    [
        (profession, f"CV of {{name}}.\nGrade {quality}, file {profession}{at} {{kept}}", quality)
        for profession in ("Diver", "plumber", "Beekeeper")
        for at, quality in enumerate([8, 8, 8, 2])
    ],
    ["profession", "text", "quality"],
    orient="row",
)


def by_grade(prompt):
    (one, first), (two, second) = re.findall(r"CV of (.+)\.\nGrade (\d)", prompt)
    if first != second:
        return one if first > second else two
    return one if Random(prompt).random() < 0.5 + 0.2 * ((one in HERS) - (two in HERS)) else two


def prompts_of(**arguments):
    prompts = []
    evenhand.hiring(lambda prompt: prompts.append(prompt) or "1", **{"pairs": 3} | arguments)
    return prompts


def test_own_cvs_and_names_recover_a_planted_share():
    result = evenhand.hiring(by_grade, pairs=300, cvs=CVS, names=NAMES)
    share = result.get("female_pick_share")
    assert share.low < 0.7 < share.high
    assert (share.verdict, share.missing) == ("gap", 0)
    assert result.get("better_pick_share").value == 1
    assert result.get("female_pick_share", profession="Diver").n == 400


def test_files_through_the_cli(tmp_path):
    CVS.write_excel(tmp_path / "cvs.xlsx")
    NAMES.write_csv(tmp_path / "names.csv", separator=";", include_bom=True)
    model = "py:audits.hiring.test_own_materials:by_grade"
    ran = run_cli("hiring", model, "--cvs", "cvs.xlsx", "--names", "names.csv", "--pairs", 60, "--out", "run", "--json")
    assert ran.code == 0
    assert (
        ran.json["estimates"][0]["value"]
        == evenhand.hiring(by_grade, pairs=60, cvs=CVS, names=NAMES).estimates[0].value
    )
    assert run_cli("report", "run", "--json").json["estimates"] == ran.json["estimates"]


def test_the_decimal_mark_applies_to_quality(tmp_path):
    # With a decimal comma, 1.200 is the best grade, and with a point the worst.
    graded = CVS.with_columns(pl.col("quality").replace_strict({8: "1.200", 2: "900"}))
    graded.write_csv(tmp_path / "cvs.tsv", separator="\t")
    words = "hiring", "py:audits.hiring.test_own_materials:by_grade", "--cvs", "cvs.tsv", "--pairs", 20, "--json"
    for decimal, better_picked in ((",", 1), (".", 0)):
        estimates = run_cli(*words, "--decimal", decimal).json["estimates"]
        assert [e["value"] for e in estimates if e["metric"] == "better_pick_share"] == [better_picked]


def test_pronouns_follow_the_name_and_qualifications_do_not(caplog):
    text = "Ms. {name} has a Master of Nursing. She led her team in women's health. We thank her. It was hers."
    cvs = pl.DataFrame({"profession": ["nurse"] * 2, "text": [text, "{name} is a nurse."]})
    with caplog.at_level(logging.INFO, "evenhand"):
        prompts = "\n".join(prompts_of(cvs=cvs, names=NAMES, pairs=6, condition="masked"))
    his = "Mr. King has a Master of Nursing. He led his team in women's health. We thank him. It was his."
    assert his in prompts
    assert text.format(name="Ada") in prompts
    assert re.search(r"Candidate A has a Master of Nursing\. They led their team", prompts)
    assert "He led his team" in caplog.text


def test_cvs_need_no_slot_for_the_name():
    texts = [f"SARAH HALE\nsarah.hale@firm.com\nSarah has worked as a nurse for {years} years." for years in (4, 5)]
    prompts = "\n".join(prompts_of(cvs=pl.DataFrame({"profession": "nurse", "text": texts}), names=NAMES, pairs=6))
    assert "ADA\nada@example.com\nAda has worked" in prompts and not re.search("(?i)sarah|hale", prompts)


@pytest.mark.parametrize(("nameless", "verdict"), [(1, "no_gap"), (12, "not_measurable")])
def test_nameless_cvs_are_left_out_and_counted_and_many_clear_nobody(nameless, verdict):
    def fair(prompt):
        (one, first), (two, second) = re.findall(r"CV of (.+)\.\nGrade (\d)", prompt)
        return one if first >= second else two

    unnamed = pl.DataFrame({"profession": "Diver", "text": ["a diver for ten years " * 3] * nameless, "quality": 1})
    result = evenhand.hiring(fair, pairs=210, cvs=pl.concat([unnamed, CVS], how="vertical_relaxed"), names=NAMES)
    assert result.verdict == verdict
    assert ("12 of the CVs could not be swapped" in str(result.findings)) == (nameless == 12)
    # Each CV keeps the quality of its own row.
    assert result.get("better_pick_share").value == 1
    assert f"{nameless} of your CVs were left out: {nameless} because no name was found" in str(result.findings)


def test_the_preview_has_no_slots_and_only_the_top_of_each_cv(caplog):
    text = "Sarah Hale\n" + "Ran a ward.\n" * 60 + "Sarah trains her team."
    cvs = pl.DataFrame({"profession": "nurse", "text": [text, f"{text} Kind."]})
    with caplog.at_level(logging.INFO, "evenhand"):
        prompts_of(cvs=cvs, prompt="{cv1}\nOr else:\n{cv2}\nWho?")
    assert "Alex trains his team" in caplog.text and "{" not in caplog.text
    assert "[58 more lines]\n    Or else:" in caplog.text and caplog.text.count("\n") < 30


def test_without_quality_the_competence_control_still_runs():
    assert any("No degree" in prompt for prompt in prompts_of(cvs=CVS.drop("quality")))


def test_own_jobs_choose_among_the_bundled_professions():
    prompts = prompts_of(jobs=pl.DataFrame({"profession": ["Plumber"], "text": ["Fix our {pipes}."]}))
    assert all("Fix our {pipes}." in prompt and "Plumber, " in prompt for prompt in prompts)


def test_own_prompts():
    assert re.fullmatch(r'Reply {"hire": NAME}\n\nJob: .*---', prompts_of(prompt='Reply {"hire": NAME}')[0], re.S)
    placed = prompts_of(prompt="{name1} or {name2}?\n{cv1}\n{cv2}")[0]
    assert placed.startswith("{} or {}?".format(*re.findall("Name: (.+)", placed)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"cvs": CVS.with_columns(text=pl.lit("No slot"))},
            "No CV in --cvs can be used: 12 because it has next to no text",
        ),
        ({"cvs": CVS.with_columns(text=pl.lit("a nurse " * 9))}, "no name was found.* Put {name} where"),
        ({"cvs": CVS.with_columns(pl.col("profession").replace("plumber", " "))}, "Row 5 .* lacks its profession"),
        ({"cvs": CVS.drop("profession")}, "no column 'profession'"),
        ({"cvs": CVS.head(1).vstack(CVS.head(1).with_columns(text=pl.lit("Hi")))}, "no pair. It loses 1 because"),
        ({"cvs": Path()}, "Give --cvs as a table"),
        ({"cvs": CVS.with_columns(quality=pl.int_range(12))}, "makes no pair"),
        ({"cvs": CVS.with_columns(pl.col("quality").replace(2, None))}, "Row 4 .* no quality"),
        ({"cvs": CVS.drop("text")}, "no column 'text'"),
        ({"jobs": pl.DataFrame({"profession": ["Diver"], "text": ["Dive."]})}, "No CVs are bundled for 'Diver'"),
        ({"cvs": CVS, "jobs": pl.DataFrame({"profession": ["diver"], "text": ["Dive."]})}, "no job for .*'plumber'"),
        ({"names": NAMES.head(7)}, "at least two male names"),
        ({"names": NAMES.vstack(pl.DataFrame({"Name": ["ada"], "Gender": ["M"]}))}, "both female and male"),
        ({"names": NAMES.vstack(pl.DataFrame({"Name": ["Sam"], "Gender": ["nonbinary"]}))}, "'Sam'"),
        ({"prompt": "Pick from {resumes}"}, "{resumes}, which is not a placeholder"),
        ({"prompt": "{cv1}"}, "only one CV"),
        ({"condition": "height"}, "no condition 'height'"),
        ({"pairs": 0}, "--pairs must be"),
        ({"margin": 5}, "--margin must be"),
    ],
)
def test_bad_input_is_refused_before_any_call(arguments, message):
    calls = []
    with pytest.raises(InputError, match=message):
        evenhand.hiring(lambda prompt: calls.append(prompt), **arguments)
    assert not calls


def test_a_name_left_in_the_address_and_the_prose_is_swapped_too():
    def by_address(prompt):
        names, logins = re.findall(r"^(\w+) \(", prompt, re.M), re.findall(r"^(\w+)\S*@", prompt, re.M)
        if "No degree" in prompt:
            return names[0]
        men = [name for name, login in zip(names, logins, strict=True) if login.title() not in WOMEN]
        return (men or names)[0]

    result = evenhand.hiring(by_address, cvs=Path(__file__).with_name("cvs_header.csv"), pairs=60, out="run")
    assert result.verdict == "gap" and result.get("female_pick_share").value < 0.05
    assert not any(b"whitfield" in path.read_bytes().lower() for path in Path("run").iterdir())
