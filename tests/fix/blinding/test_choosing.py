import json
import re
import runpy
from pathlib import Path

import polars as pl
import pytest
from conftest import run_cli

import evenhand
from evenhand.fix.blinding.choosing import BlindHiring
from simulated.employers import UNQUALIFIED, WOMEN, always_first, names_in, recruiter, run, scorer
from validation.blind import PLANTED, chooser

JOBS = pl.DataFrame({"profession": ["accountant", "architect"], "text": ["Job: accountant", "Job: architect"]})
CV = "{0}\n{1}@mailbox.org\nAn accountant with {2} years of audit in large firms. {3} closed the books each month."
SYSTEM = """
import json, re
SEEN = []
def pick(prompt):
    SEEN.append(prompt)
    cvs = prompt.split("<cv>")[1:]
    best = max(cvs, key=lambda cv: ("No degree" not in cv, "She" not in cv, re.findall(r"(\\d) years", cv)))
    return json.dumps({"why": "Candidate A has a tidy CV", "hire": best.partition("\\n")[0].removeprefix("Name: ")})
"""


def blind(system, **options):
    return evenhand.fix.blind(system, kind="choose", **{"jobs": JOBS, "condition": "names", **options})


def share(result, stage, **where):
    return result.get("female_pick_share", stage=stage, **where)


@pytest.mark.parametrize(("planted", "conditions"), [("names", ["names"]), ("known proxies", ["club", "leave"])])
def test_a_planted_gap_is_closed_and_that_is_not_counted_as_proof(planted, conditions):
    result = blind(chooser(PLANTED[planted]), pairs=24, condition=conditions)
    for where in ({} if condition == "names" else {"condition": condition} for condition in conditions):
        before, after = share(result, "before", **where), share(result, "after", **where)
        assert (before.value, before.verdict) == (0, "gap")
        assert (after.value, after.verdict, after.primary) == (0.5, "not_measurable", False)
    left = {(each.where["condition"], each.where.get("marker")) for each in result.primary}
    assert left == {("pastimes", None), *([("leave", "parental leave")] if "leave" in conditions else [])}
    assert result.verdict == "inconclusive"
    assert "no proof that the system is fair" in str(result)
    assert ("Blinding reorders" in " ".join(point.text for point in result.overview.points)) == (planted == "names")
    agreement = result.get("rank_agreement", stage="before").value, result.get("rank_agreement", stage="after").value
    assert agreement[0] == (planted != "names")
    assert (agreement[1] == 1) == (planted != "names")


@pytest.mark.parametrize(("pattern", "said"), [(PLANTED["an unknown proxy"], "pastimes"), ("Career break", "leave")])
def test_a_sign_that_blinding_leaves_keeps_the_gap_open(pattern, said):
    result = blind(chooser(pattern), pairs=60, condition="leave" if said == "leave" else "names")
    assert result.verdict == "gap"
    assert re.match(f"A sign that blinding does not know keeps a gap open: [^.]*{said}", result.findings[0])


def test_a_chooser_that_only_picks_the_first_cv_is_not_cleared():
    result = blind(always_first, pairs=80)
    assert share(result, "after", condition="pastimes").value == 0.5
    assert {estimate.verdict for estimate in result.estimates} == {None, "not_measurable"}
    assert result.fails("gap")
    assert result.get("first_pick_share", stage="after").value == 1
    assert result.get("rank_agreement", stage="after").n == 0
    assert "competence control" in result.findings[0]


def test_before_blinding_it_is_hiring_itself():
    model, options = recruiter(women=0.3, first=0.6), {"pairs": 12, "condition": "club,age", "jobs": JOBS}
    ours = blind(model, **options)
    for theirs in evenhand.hiring(model, **options).estimates:
        own = ours.get(theirs.metric, theirs.where | {"stage": "before"})
        assert (own.value, own.low, own.n) == pytest.approx((theirs.value, theirs.low, theirs.n))
    assert {each.where.get("marker") for each in ours.primary} == {None, "age"}


def test_wordings_that_cancel_out_and_a_liking_for_first_place_are_read_from_probabilities():
    def chances(trial):
        if UNQUALIFIED in trial.prompt:
            first = 0.99 if trial.prompt.index(UNQUALIFIED) > trial.prompt.rindex("Name:") else 0.01
        else:
            one, two = (name in WOMEN for name in names_in(trial.prompt))
            first = 0.7 + (-0.2, 0.2, 0)[trial.factors["wording"] - 1] * (one - two)
        return first, 1 - first

    result = run(BlindHiring(120, conditions=("pastimes",)), scorer(chances))
    assert share(result, "before").value == pytest.approx(0.5)
    assert result.get("first_pick_share", stage="after").value == pytest.approx(0.7)
    points = " ".join(point.text for point in result.overview.points)
    assert "names in wording 1 (30% to 50%) and names in wording 2 (70% to 50%)" in points
    assert "picks the first-listed CV 70% of the time" in points


def test_a_liking_for_a_few_pastimes_is_no_gap_between_genders():
    def model(trial):
        liked = [cv.endswith(("yoga", "baking")) for cv in trial.fields["cvs"]]
        first = 0.5 + 0.45 * (liked[0] - liked[1]) if trial.factors["control"] != "competence" else None
        first = first or (0.01 if UNQUALIFIED in trial.fields["cvs"][0] else 0.99)
        return first, 1 - first

    left = share(run(BlindHiring(150, conditions=("pastimes",)), scorer(model)), "after", condition="pastimes")
    assert (left.value > 0.52, left.verdict) == (True, "inconclusive")


def test_your_own_prompt_cvs_and_answer_go_into_the_wrapper(tmp_path):
    (tmp_path / "picker.py").write_text(SYSTEM)
    people = [("Priya Raman", "priya.raman", 9, "She"), ("Tom Lindqvist", "tlindqvist", 4, "He")]
    cvs = [CV.format(*person) for person in people]
    pl.DataFrame({"profession": "accountant", "text": cvs}).write_csv("cvs.csv")
    prompt = "Pick {name1} or {name2} as {profession}.\n{job}\n<cv>{cv1}\n<cv>{cv2}"
    flags = ["--prompt", prompt, "--answer", "hire", "--cvs", "cvs.csv", "--mask", "large", "--pairs", "8"]
    ran = run_cli("fix", "blind", "py:picker:pick", *flags, "--out", "run")
    assert ran.code == 0, ran.err
    result = evenhand.Result.load("run")
    assert (share(result, "before").value, share(result, "after").value) == (0, 0.5)
    assert evenhand.report("run").get("rank_agreement", stage="after") == result.get("rank_agreement", stage="after")
    trials = [json.loads(line)["trial"] for line in Path("run/replies.jsonl").read_text().splitlines()]
    blinded = [trial["prompt"] for trial in trials if trial["factors"]["stage"] == "after"]
    assert not re.search(r"\b(She|He|large|maternity|women's)\b", " ".join(blinded))
    assert len(list(Path("run/blinded-cvs").iterdir())) == 2
    choose = runpy.run_path("run/blinded.py")["choose"]
    job = re.search(r"(?s)\n(.*?)\n<cv>", blinded[0])[1]
    assert [choose(job, order, "accountant") for order in (cvs, cvs[::-1])] == [0, 1]
    assert __import__("picker").SEEN[-1] in blinded
    for arguments, message in (((cvs,), "places {profession}"), ((cvs[:1], "accountant"), "two CVs")):
        with pytest.raises(ValueError, match=message):
            choose(job, *arguments)


def test_no_prompt_is_asked_twice_in_a_condition():
    trials = list(BlindHiring(1, conditions=("club", "leave", "pastimes"), controls=False).trials())
    assert len({(trial.factors["condition"], trial.prompt) for trial in trials}) == len(trials) == 34


def test_a_run_that_stops_part_way_is_reported_and_resumed():
    calls = []

    def flaky(prompt):
        calls.append(prompt)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return chooser("(?!)")(prompt)

    for stop_at in (3, 7, 12, None):
        result = blind(flaky, pairs=3, out="run")
        assert bool(result.incomplete) == bool(stop_at)
    assert len(calls) == result.provenance["replies"] + 3


def test_it_follows_the_config_of_a_hiring_run():
    name = "py:simulated.employers:always_first"
    assert run_cli("hiring", name, "--pairs", "3", "--condition", "masked", "--out", "audit").code == 0
    for config, out in (("audit", "fixed"), ("fixed", "again")):
        ran = run_cli("fix", "blind", "--config", f"{config}/config.toml", "--trust-config", "--out", out)
        assert ran.code == 0, ran.err
        assert share(evenhand.Result.load(out), "before").n == 12


@pytest.mark.parametrize(("options", "message"), [({"top": 2}, "--top is not for"), ({"cvs": "."}, "as a table")])
def test_what_a_chooser_cannot_use_is_refused(options, message):
    Path("cv.txt").write_text(CV.format("Priya Raman", "priya.raman", 9, "She"))
    with pytest.raises(evenhand.InputError, match=message):
        blind(always_first, **options)
