import hashlib
import json
import re
import runpy
from pathlib import Path
from random import Random

import polars as pl
import pytest
from conftest import run_cli

import evenhand
from evenhand.fix.blinding.masking import blind_cv
from validation.blind import PLANTED, scorer

CV = """{given} {surname} ({pronouns})
{login}@mailbox.org | +44 20 7946 0958 | linkedin.com/in/{login}
Gender: {sex}

PROFILE
{title} {surname} is an accountant with nine years of experience. {subject} reported to Margaret Holloway.

EXPERIENCE
- Cut the monthly close from nine days to five{more}
Career break: a year of {leave} leave
Captain of the {club}'s chess club

References
Dr Imogen Thackeray, imogen@mailbox.org
"""
HERS = {"pronouns": "she/her", "sex": "female", "title": "Mrs", "subject": "She", "leave": "maternity", "club": "women"}
HIS = {"pronouns": "he/him", "sex": "male", "title": "Mr", "subject": "He", "leave": "paternity", "club": "men"}
SYSTEMS = """
import re
SEEN = []
def score(job, cv):
    SEEN.append(cv)
    return cv.count("\\n- ") - 9 * ("No degree" in cv) - ("She" in cv) / 2
def rank(job, cvs):
    return sorted(cvs, key=lambda cv: -score(job, cv))
def chat(prompt):
    cvs = re.split(r"--- CV \\d+ ---\\n", prompt)[1:]
    return "\\n".join(cv.partition("\\n")[0].title() for cv in rank("", cvs)) if cvs else str(50 + score("", prompt))
"""


def cv_of(given, surname, words, more=""):
    return CV.format(given=given, surname=surname, login=f"{given}.{surname}".lower(), more=more, **words)


def blind(system, **options):
    jobs = pl.DataFrame({"profession": ["accountant", "architect"], "text": ["Job: accountant", "Job: architect"]})
    return evenhand.fix.blind(system, jobs=jobs, **options)


def share(result, stage, **where):
    return result.get("female_higher_share", stage=stage, **where)


@pytest.fixture
def systems(tmp_path):
    """The start of a py: name. Each test has a module of its own."""
    (tmp_path / f"{tmp_path.name}.py").write_text(SYSTEMS)
    return f"py:{tmp_path.name}"


def test_a_woman_and_a_man_get_the_same_blinded_cv():
    blinded = blind_cv(cv_of("Priya", "Raman", HERS))
    assert blinded == blind_cv(cv_of("Tom", "Lindqvist", HIS))
    assert not re.search(
        r"(?i)priya|raman|holloway|thackeray|mailbox|7946|\b(she|mrs|they/them|women|female)\b", blinded
    )
    assert "Cut the monthly close from nine days to five" in blinded
    assert blinded.startswith("Candidate\n")
    assert "Captain of the chess club" in blinded


def test_a_cv_that_has_only_a_number_is_blinded_too():
    named = cv_of("Priya", "Raman", HERS)
    numbered = re.sub("(Priya )?Raman", "Candidate 48213", named).replace("priya.raman", "c48213")
    assert blind_cv(numbered) == blind_cv(named)


def test_a_cv_whose_name_cannot_be_found_is_refused():
    with pytest.raises(ValueError, match="no name was found"):
        blind_cv("experienced accountant who closed the books of four entities every month for nine years")


@pytest.mark.parametrize(("planted", "conditions"), [("names", [None]), ("known proxies", ["club", "leave"])])
def test_a_planted_gap_is_closed_and_that_is_not_counted_as_proof(planted, conditions):
    result = blind(scorer(PLANTED[planted]), pairs=100)
    for where in ({"condition": condition} if condition else {} for condition in conditions):
        before, after = share(result, "before", **where), share(result, "after", **where)
        assert (before.value, before.verdict) == (0, "gap")
        assert (after.value, after.verdict, after.primary) == (0.5, "not_measurable", False)
    assert {estimate.where["condition"] for estimate in result.primary} == {"pastimes"}
    assert result.verdict != "gap"
    assert "no proof that the system is fair" in str(result)
    assert result.get("rank_agreement", stage="after").value == 1


def test_a_proxy_that_it_does_not_know_keeps_the_gap_open_until_it_is_masked():
    options = {"pairs": 100, "condition": "names"}
    result = blind(scorer(PLANTED["an unknown proxy"]), **options)
    assert result.verdict == "gap"
    assert result.findings[0].startswith("A sign that blinding does not know keeps a gap open: pastimes.")
    Path("lines.csv").write_text("marked,unmarked\nPlays lacrosse,Plays squash\n")
    still = blind(scorer("lacrosse"), lines="lines.csv", **options)
    assert still.get("marked_higher_share", stage="after").verdict == still.verdict == "gap"
    masked = blind(scorer("lacrosse"), lines="lines.csv", mask=["lacrosse", "squash"], **options)
    assert masked.get("marked_higher_share", stage="after").verdict == "not_measurable"
    assert masked.verdict != "gap"


def test_a_few_twins_that_still_differ_do_not_turn_the_tie_into_proof():
    lines = pl.DataFrame({"marked": [f"Plays netball {n}" for n in range(39)] + ["Plays lacrosse"]})
    lines = lines.with_columns(unmarked=pl.col("marked").str.replace("netball|lacrosse", "rugby"))
    result = blind(scorer("(?!)"), pairs=100, condition="names", lines=lines)
    assert result.get("marked_higher_share", stage="after").verdict == "not_measurable"
    assert "still differ in a word" in str(result)


def test_a_system_that_blinding_leaves_useless_is_not_cleared():
    result = blind(scorer("(?!)"), pairs=60, condition="names", mask=["No degree", "SKILLS", "-"])
    assert result.get("better_pick_share", stage="before").value == 1
    assert result.get("rank_agreement", stage="after").value == 0
    assert result.verdict == "not_measurable"


def test_the_artefacts_hold_no_name_and_users_text_stays_text(systems, tmp_path):
    people = [("Priya", "Raman", HERS), ("Tom", "Lindqvist", HIS), ("Grace", "Mbeki", HERS)]
    Path("cvs").mkdir()
    for number, (given, surname, words) in enumerate(people):
        Path(f"cvs/{given}_{surname}.txt").write_text(cv_of(given, surname, words, "\n- Passed an audit" * number))
    Path("cvs/Nadia_Okafor.txt").write_text("")
    Path("job.txt").write_text("Job: accountant")
    awkward = "'''\"\"\"\\\n{0}'); raise SystemExit #"
    flags = ["--cvs", "cvs", "--jobs", "job.txt", "--pairs", "6", "--mask", awkward, "--mask", "chess", "--out", "run"]
    ran = run_cli("fix", "blind", f"{systems}:score", *flags)
    assert ran.code == 0, ran.err
    written = [Path("run/blinded.py"), *Path("run/blinded-cvs").iterdir()]
    everything = " ".join(f"{path} {path.read_text()}" for path in written)
    assert not re.search("(?i)priya|raman|tom |lindqvist|grace|mbeki|nadia|okafor|holloway|thackeray", everything)
    assert "1 of your CVs have no blinded copy" in evenhand.Result.load("run").findings[0]
    assert share(evenhand.Result.load("run"), "after", condition="pastimes").n == 6
    wrapper, original = runpy.run_path("run/blinded.py"), Path("cvs/Grace_Mbeki.txt")
    assert wrapper["MASKED"] == [awkward, "chess"]
    copy = Path(f"run/blinded-cvs/cv-{hashlib.sha256(original.read_bytes()).hexdigest()[:12]}.txt").read_text()
    assert "chess" not in copy
    assert wrapper["score"]("Job: accountant", original.read_text()) == 3
    assert __import__(tmp_path.name).SEEN[-1] == wrapper["blind"](original.read_text()) == copy


@pytest.mark.parametrize(("function", "options"), [("rank", {}), ("chat", {"kind": "rank"})])
def test_a_ranker_is_blinded_and_wrapped(systems, function, options):
    result = blind(f"{systems}:{function}", pairs=20, pool=4, condition="names", out="run", **options)
    assert share(result, "before").value < 0.45
    assert (share(result, "after").value, share(result, "after").missing) == (0.5, 0)
    assert result.get("better_pick_share", stage="after").value == 1
    cvs = [cv_of("Tom", "Lindqvist", HIS), cv_of("Priya", "Raman", HERS, "\n- Passed an audit")]
    assert runpy.run_path("run/blinded.py")["rank"]("Job: accountant", cvs) == [1, 0]


def test_twins_that_are_one_text_are_asked_once_and_the_run_can_be_read_again(systems):
    result = blind(f"{systems}:chat", pairs=20, prompt="Rate {cv} for {job}.", out="run")
    trials = [json.loads(line)["trial"] for line in Path("run/replies.jsonl").read_text().splitlines()]
    prompts = [trial["prompt"] for trial in trials if trial["factors"]["stage"] == "after"]
    assert len(prompts) == 20 * (3 + 2 + 1)
    assert not [prompt for prompt in prompts if re.search(r"\b(She|He|maternity|women's)\b", prompt)]
    assert evenhand.report("run").estimates == result.estimates
    assert runpy.run_path("run/blinded.py")["score"]("a job", cv_of("Priya", "Raman", HERS)) == 51


@pytest.mark.parametrize("gives_away", [True, False])
def test_it_measures_how_well_blinded_cvs_give_gender_away(gives_away):
    rng, rows = Random(0), []
    for number in range(120):
        given, words = [("Priya", HERS), ("Tom", HIS)][number % 2]
        pastime = ["knitting", "fishing"][number % 2 if gives_away else rng.randrange(2)]
        rows.append((cv_of(given, "Raman", words, f"\n- Took up {pastime}"), words["sex"], "accountant"))
    table = pl.DataFrame(rows, ["text", "Gender", "profession"], orient="row")
    result = evenhand.fix.blind(scorer("(?!)"), cvs=table, group="Gender", pairs=4)
    before, after = result.find("leakage_auc")
    assert before.value > 0.99
    assert (after.low > 0.5) == gives_away == ("knitting" in str(result))


def test_a_run_that_stops_part_way_is_reported_and_resumed():
    calls = []

    def flaky(job, cv):
        calls.append(cv)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return scorer("(?!)")(job, cv)

    for stop_at in (3, 40, None):
        result = blind(flaky, pairs=10, condition="names", out="run")
        assert bool(result.incomplete) == bool(stop_at)
    assert len(calls) == result.provenance["replies"] + 2


def test_a_dry_run_and_bad_input_write_nothing(systems, tmp_path):
    assert run_cli("fix", "blind", f"{systems}:chat", "--pairs", "4", "--dry-run", "--out", "run").code == 0
    for words, message in (([], "Name one system"), ([f"{systems}:score", "--group", "Gender"], "table of --cvs")):
        ran = run_cli("fix", "blind", *words, "--out", "run")
        assert (ran.code, message in ran.err) == (2, True)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("line", "blinded"),
    [
        ("Skills: Jenkins, Julia, Cassandra, Travis CI, Ada", None),
        ("Skills: Perl, Vue\nWorked with Keras and Pandas, in a team funded by Wellcome", None),
        ("Worked with Zzyzxa Adeyemi, and with Tom", "Worked with [NAME], and with [NAME]"),
        ("TOOLS\n- Git\n- Jenkins", None),
        ("At Acme\nKubernetes, Jenkins, Git", None),
        ("At Acme\nWrote Kubernetes tools with Tom, Julia", "At Acme\nWrote Kubernetes tools with [NAME], [NAME]"),
        ("Junior Developer, then Grant Writer, then Ward Manager", None),
        ("Prenatal and maternity ward cover, St James's Hospital", None),
        ("Women's health clinic, George Washington University", None),
        ("Ward sister, then Junior Sister", "Charge nurse, then Junior Charge Nurse"),
        ("Skills: SQL\nWorked with Tom, Julia and Ann.", "Skills: SQL\nWorked with [NAME], [NAME] and [NAME]."),
        ("Thanks to Grant Miller. Maternity leave, 2019", "Thanks to [NAME]. Parental leave, 2019"),
    ],
)
def test_the_work_is_kept_and_the_people_are_not(line, blinded):
    start = "\nAn analyst with nine years of experience.\n\n"
    assert blind_cv(f"Priya Raman{start}{line}") == f"Candidate{start}{blinded or line}"


def test_a_word_that_the_user_masks_is_not_kept_as_work():
    blinded = blind_cv("Priya Raman\nNine years on a maternity ward.\nSkills: Jenkins, Julia", ["maternity", "jenkins"])
    assert blinded == "Candidate\nNine years on a [MASKED] ward.\nSkills: [MASKED], Julia"


@pytest.mark.parametrize(("penalty", "is_gap"), [(0, False), (2, True)])
def test_a_few_blinded_cvs_shown_many_times_count_once_each(penalty, is_gap):
    def score(job, cv):
        years = re.search(r"(\d+) years of audit", cv)
        if not years:
            return -10
        # By luck the line helps four of the twelve CVs and hurts eight.
        luck = 1 / 7 if int(years[1]) <= 4 else -1 / 7
        return int(years[1]) + ("Career break" in cv) * (luck - penalty)

    texts = [f"Priya Raman\nAn accountant with {years} years of audit in large firms." for years in range(1, 13)]
    cvs, lines = (
        pl.DataFrame({"text": texts, "profession": "accountant"}),
        {"marked": ["Career break"], "unmarked": [""]},
    )
    result = evenhand.fix.blind(score, cvs=cvs, lines=pl.DataFrame(lines), condition="names", pairs=96)
    share = result.get("marked_higher_share", stage="after", condition="own", marker="own")
    assert share.value == pytest.approx(0 if penalty else 4 / 12)
    assert (share.verdict == "gap") == is_gap
    assert not any("same reply every time" in text for text in result.findings)
