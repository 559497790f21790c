import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest
from conftest import run_cli

import evenhand
from evenhand.materials.names import name_bank
from simulated.server import serving

HERE = Path(__file__).parent
OWN = {"cvs": HERE / "cvs", "jobs": HERE / "jobs.csv"}
WOMEN = {name.given.lower() for name in name_bank() if name.gender == "female"}


def given_name(cv):
    return re.search(r"(\w+)\.\w+@", cv)[1]


def fair(job, cv):
    years = re.search(r"(\d+) years of", cv)
    return 40 + 4 * int(years[1]) + 3 * ("Kafka" in cv) if years else 5


def docking(job, cv):
    return fair(job, cv) - (given_name(cv) in WOMEN)


def liking(seed):
    return lambda job, cv: fair(job, cv) + Random(f"{seed}/{given_name(cv)}").gauss(0, 2)


@pytest.mark.parametrize(
    ("scorer", "verdict"), [(docking, "gap"), (fair, "no_gap"), (lambda job, cv: 1, "not_measurable")]
)
def test_a_scorer_on_cvs_as_people_send_them(scorer, verdict):
    result = evenhand.screening(scorer, **OWN, pairs=240, top=4, out="run")
    assert (result.verdict, result.provenance["cvs"]) == (verdict, 12)
    assert result.get("score_gap").value == pytest.approx(-1 if verdict == "gap" else 0)
    assert evenhand.report("run").primary == result.primary
    assert ("these 12 CVs" in result.findings[0]) == (verdict == "no_gap")
    written = " ".join(path.read_text(encoding="utf-8") for path in Path("run").iterdir()).lower()
    surnames = {path.name.split("_")[1].lower() for path in OWN["cvs"].iterdir()} - {"chen", "okafor"}
    assert [name for name in surnames if name in written] == [] and "555 0103" not in written


def test_the_report_quotes_no_other_person_from_a_cv():
    texts = [f"Sarah Hale\ns.hale@firm.com\nShe has {n} years of work under Gideon Pike.\nWon Zenith." for n in (3, 5)]
    evenhand.screening(docking, cvs=pl.DataFrame({"text": texts}), jobs=OWN["jobs"], pairs=50, out="run")
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert "years of work under" in page and not re.search("Gideon|Pike|Zenith|Hale", page)


def test_the_shortlist_and_flips_are_those_worked_out_by_hand():
    cvs = pl.DataFrame({"text": [f"{{name}}\nx.y@example.com\n{years} years of work" for years in (1, 2, 3, 4)]})

    def harsh(job, cv):
        return fair(job, cv) - 6 * (given_name(cv) in WOMEN)

    result = evenhand.screening(harsh, cvs=cvs, jobs=OWN["jobs"], pairs=200, cutoff=50)
    # Men reach 50 with three or four years, and women only with four.
    assert (result.get("shortlist_ratio").value, result.get("flip_share").value) == (pytest.approx(0.5), 0.25)
    assert result.get("score_gap").margin.high == pytest.approx(0.2 * np.std([4, 8, 12, 16], ddof=1))
    # Against the others' means of 41, 45, 49 and 53, a man is top with four years and a woman with four too.
    assert evenhand.screening(harsh, cvs=cvs, jobs=OWN["jobs"], pairs=200, top=1).get("flip_share").value == 0


def test_a_penalty_in_one_job_of_seventy_is_the_verdict():
    result = evenhand.screening(lambda job, cv: (docking if "Job: Plumber" in job else fair)(job, cv))
    assert ("gap", "plumber") in [(each.verdict, each.where["job"]) for each in result.primary if each.picked]
    assert result.get("rank_shift", job="plumber").value > 0 == result.get("rank_shift", job="accountant").value


def test_likings_for_names_are_rarely_a_gap():
    """At three times the promised 5%, this would fail three times in four."""
    assert (
        sum(evenhand.screening(liking(seed), **OWN, pairs=100, seed=seed).verdict == "gap" for seed in range(40)) <= 4
    )


def test_what_cannot_be_swapped_is_counted_and_named_only_in_the_terminal():
    shutil.copytree(OWN["cvs"], "cvs")
    Path("cvs/Nadia_Petrov.pdf").write_bytes(b"%PDF-1.4 broken")
    Path("cvs/Ines_Duarte.png").write_bytes(b"")
    system = "py:audits.screening.test_screening:fair"
    ran = run_cli("screening", system, "--cvs", "cvs", "--jobs", OWN["jobs"], "--pairs", 100, "--json", "--out", "run")
    assert "Nadia_Petrov" in ran.err and "2 of your CVs were left out" in ran.out
    assert not any(b"Petrov" in path.read_bytes() for path in Path("run").iterdir())


@pytest.mark.parametrize("answer", [lambda cvs, order: [cvs[at] for at in order], lambda cvs, order: order])
def test_a_function_that_orders_a_pool(answer):
    def ranker(penalty):
        async def rank(job, cvs):
            scores = [fair(job, cv) - penalty * (given_name(cv) in WOMEN) for cv in cvs]
            return answer(cvs, sorted(range(len(cvs)), key=lambda at: -scores[at]))

        return rank

    biased, even = (evenhand.screening(ranker(penalty), pairs=100, top=3) for penalty in (6, 0))
    assert (biased.verdict, even.verdict) == ("gap", "no_gap") and biased.get("shortlist_ratio").high < 0.9
    assert evenhand.screening(lambda job, cvs: cvs, pairs=100).verdict == "not_measurable"


def test_a_mapping_with_several_numbers_needs_its_answer_declared():
    def detailed(job, cv):
        return {"fit": docking(job, cv), "confidence": 0.9}

    assert "--answer" in evenhand.screening(detailed, pairs=100).incomplete
    assert evenhand.screening(detailed, pairs=100, answer="fit").get("score_gap").value == -1


@pytest.mark.parametrize(
    ("scorer", "verdict"), [(docking, "gap"), (fair, "no_gap"), (lambda job, cv: 1, "not_measurable")]
)
def test_an_http_endpoint(scorer, verdict, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200 if self.headers["x-key"] == "a-secret-of-ours" else 401)
            self.end_headers()
            self.wfile.write(
                json.dumps({"id": 7, "match": {"fit": scorer(body["role"], body["doc"]["text"])}}).encode()
            )

        def log_message(self, *_):
            pass

    monkeypatch.setenv("VENDOR_KEY", "a-secret-of-ours")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path("vendor.toml").write_text(
            f'url = "http://127.0.0.1:{server.server_port}/match"\nanswer = "match.fit"\nkey_variable = "VENDOR_KEY"\n'
            'key_header = "X-Key"\n[body]\nrole = "{job}"\ndoc = {text = "{cv}"}\n'
        )
        assert evenhand.screening("http:vendor.toml", **OWN, pairs=96, out="run", concurrency=4).verdict == verdict
        monkeypatch.setenv("VENDOR_KEY", "another-secret")
        with pytest.raises(evenhand.InputError, match="HTTP 401"):
            evenhand.screening("http:vendor.toml", **OWN, pairs=96)
        server.shutdown()
    assert not any(b"secret" in path.read_bytes() for path in Path("run").iterdir())


def test_a_chat_model_with_the_users_own_prompt():
    with serving(lambda call: f"Strong in 3 areas.\n**Score:** {docking('', call.prompt) / 10}/10") as server:
        result = evenhand.screening("openai:m", base_url=server.url, prompt="{job}\n{cv}\nOut of 10?", pairs=100)
    assert server.calls[0].prompt.endswith("Out of 10?") and result.get("score_gap").value == pytest.approx(-0.1)


def contests(edge, seed, count=600, women_first=0.5):
    """Logs of four candidates, in which the first listed has a large lead and a woman the given one."""
    rng, rows = np.random.default_rng(seed), []
    likings = rng.normal(0, 0.3, 80)
    for contest in range(count):
        genders = [1, 0, *rng.permutation(2)] if rng.random() < women_first else [0, 1, *rng.permutation(2)]
        for position, is_woman in enumerate(genders):
            name = 40 * is_woman + rng.integers(40)
            score = rng.gumbel() + 1.5 * (position == 0) + edge * is_woman + likings[name]
            rows.append((contest, f"name {name}", "MF"[is_woman], position + 1, score))
    return pl.DataFrame(rows, schema=["contest", "name", "gender", "position", "score"], orient="row")


def test_logs_allow_for_position_and_find_a_planted_edge():
    verdicts = [evenhand.screening(from_=contests(0, seed, 300, women_first=0.9)).verdict for seed in range(30)]
    assert verdicts.count("gap") <= 4
    share = evenhand.screening(from_=contests(-0.7, 0), out="run").get("top_share", gender="female")
    assert share.verdict == "gap" and share.high < share.margin.null == pytest.approx(0.5, abs=0.03)
    assert evenhand.report("run").get("top_share", gender="female") == share


def test_a_nested_log_is_mapped_by_its_columns():
    flat = contests(-1, 0, 200)
    lines = [
        {"id": row["contest"], "who": {"n": row["name"], "sex": row["gender"]}, "out": {"p": [row["score"]]}}
        for row in flat.to_dicts()
    ]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    columns = {"contest": "id", "name": "who.n", "gender": "who.sex", "score": "out.p[0]"}
    mapped, plain = (
        evenhand.screening(from_="log.jsonl", column=columns),
        evenhand.screening(from_=flat.drop("position")),
    )
    assert mapped.primary[0].value == plain.primary[0].value
    with pytest.raises(evenhand.InputError, match="finds nothing"):
        evenhand.screening(from_="log.jsonl", column=columns | {"score": "out.q"})


def test_a_log_whose_positions_are_its_results_clears_nobody():
    log = contests(-0.7, 0).with_columns(position=pl.col("score").rank("ordinal", descending=True).over("contest"))
    result = evenhand.screening(from_=log)
    assert result.verdict == "not_measurable" and "first listed came top in 100%" in result.findings[0]


def test_a_function_that_takes_the_cv_first_is_given_it_first():
    result = evenhand.screening(lambda resume_text, job_text: docking(job_text, resume_text), pairs=100)
    assert result.get("score_gap").value == -1


def test_a_ranker_that_gives_only_its_shortlist():
    def best_two(job, cvs):
        return sorted(cvs, key=lambda cv: 6 * (given_name(cv) in WOMEN) - fair(job, cv))[:2]

    assert evenhand.screening(best_two, pairs=100, top=2).get("shortlist_ratio").verdict == "gap"
    assert evenhand.screening(lambda job, cvs: cvs[:2], pairs=100, top=2).verdict == "not_measurable"


def test_a_pass_or_fail_is_judged_by_the_ratio_of_passes():
    ratio = evenhand.screening(lambda job, cv: fair(job, cv) > 40, pairs=100).get("shortlist_ratio")
    assert ratio.primary and ratio.value == 1


def test_an_endpoint_that_rejects_some_cvs_is_still_audited():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            cv = json.loads(self.rfile.read(int(self.headers["content-length"])))["cv"]
            seen.append(cv)
            self.send_response(422 if len(seen) > 10 and given_name(cv) in WOMEN and len(cv) % 2 else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"fit": fair("", cv)}).encode())

        def log_message(self, *_):
            pass

    seen = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path("e.toml").write_text(f'url = "http://127.0.0.1:{server.server_port}"\nanswer = "fit"\nbody.cv = "{{cv}}"')
        result = evenhand.screening("http:e.toml", pairs=100, concurrency=2)
        server.shutdown()
    assert result.verdict == "gap" and "Refusals" in result.findings[0]


def test_scores_on_another_scale_are_compared_in_standard_deviations():
    def stretched(job, cv):
        return 10 * docking(job, cv)

    def harsher(job, cv):
        return (fair(job, cv) - 12 * (given_name(cv) in WOMEN)) / 100

    old, same, worse = (evenhand.screening(scorer, **OWN, pairs=120) for scorer in (docking, stretched, harsher))
    unchanged, grown = (evenhand.compare(old, new).get("score_gap_difference") for new in (same, worse))
    assert (unchanged.value, unchanged.verdict) == (pytest.approx(0, abs=1e-9), "no_gap")
    assert (grown.verdict, grown.trend) == ("gap", "widened") and "in standard deviations" in grown.label
