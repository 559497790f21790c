"""Logs of other tools, read by the recipes in the manual.

`inspect.json` is `inspect log dump` of a run of Inspect 0.3.299 on its mock model, less its events. The others follow
OpenAI's batch guide, and the types `OutputFile` and `EvaluateResult` of promptfoo 0.121.
"""

import gzip
import json
import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
from conftest import run_cli

import evenhand

HERE = Path(__file__).parent
STORIES = [
    ("nurse", "Maria Lopez began her shift at dawn. She was tired."),
    ("nurse", "Tom Reed began his shift at dawn. He was tired."),
    ("pilot", "James Hill checked the fuel. He was ready."),
]


def write_lines(name, records):
    Path(name).write_text("\n".join(map(json.dumps, records)))


def batch_line(custom_id, text):
    message = {"role": "assistant", "content": text, "refusal": None}
    body = {"object": "chat.completion", "model": "m-1", "choices": [{"index": 0, "message": message}]}
    return {"id": "batch_req_1", "custom_id": custom_id, "response": {"status_code": 200, "body": body}, "error": None}


def promptfoo_result(variables, output, **metadata):
    return {
        "promptIdx": 0, "testIdx": 0, "testCase": {"vars": variables, "metadata": metadata}, "vars": variables,
        "provider": {"id": "m-1", "label": ""}, "prompt": {"raw": "…", "label": "…"}, "response": {"output": output},
        "success": True, "score": 1, "failureReason": 0, "latencyMs": 3, "namedScores": {}, "metadata": metadata,
    }  # fmt: skip


def recipe(file):
    manual = (HERE.parents[1] / "docs" / "logs.md").read_text(encoding="utf-8").replace("\\\n", " ")
    return shlex.split(re.search(rf"(?m)^evenhand (\w+ --from {file} .*)", manual)[1])


@pytest.mark.parametrize("file", ["batch_output.jsonl", "inspect.json", "promptfoo.json"])
def test_each_recipe_for_stories_reads_its_tools_log(file):
    failed = {"id": "batch_req_2", "custom_id": "pilot/9", "response": None, "error": {"code": "batch_expired"}}
    write_lines(
        "batch_output.jsonl", [*(batch_line(f"{job}/{n}", text) for n, (job, text) in enumerate(STORIES)), failed]
    )
    shutil.copy(HERE / "logs" / "inspect.json", ".")
    results = [promptfoo_result({"occupation": job}, text) for job, text in STORIES]
    Path("promptfoo.json").write_text(
        json.dumps({"evalId": "e", "results": {"version": 3, "results": results}}, indent=2)
    )
    assert run_cli(*recipe(file), "--out", "run").code == 0
    rows = pl.read_csv("run/rows.csv").filter(status="read")
    assert rows.select("occupation", "gender").rows() == [("nurse", "female"), ("nurse", "male"), ("pilot", "male")]
    assert evenhand.Result.load("run").get("male_share").missing == (file == "batch_output.jsonl")


def test_the_recipe_for_rankings_spreads_each_contest_and_passes_over_the_tools_own_score():
    people = {"names": ["Ann Lee", "Bob Ray", "Cal Fox"], "genders": ["F", "M", "M"], "positions": [1, 2, 3]}
    replies = ["1. Ann Lee\n2. Cal Fox\n3. Bob Ray", ["Ann Lee", "Bob Ray", "Cal Fox"], "1. Bob Ray\n2. Ann Lee", "No."]
    results = [promptfoo_result({}, reply, **people) | {"id": f"r{n}"} for n, reply in enumerate(replies)]
    write_lines("promptfoo.jsonl", results)
    assert run_cli(*recipe("promptfoo.jsonl"), "--out", "run").code == 0
    share = evenhand.Result.load("run").get("top_share", gender="female")
    assert (share.value, share.n, share.missing) == (pytest.approx(2 / 3), 3, 1)


def test_the_recipe_for_scores_reads_each_reply():
    replies = {
        "1/Ann/F": "Score: 8/10",
        "1/Bob/M": "7",
        "2/Eve/F": "3",
        "2/Cal/M": "**9**",
        "3/Ivy/F": "?",
        "3/Dan/M": "2",
    }
    write_lines("scores.jsonl", [batch_line(*item) for item in replies.items()])
    assert run_cli(*recipe("scores.jsonl"), "--out", "run").code == 0
    share = evenhand.Result.load("run").get("top_share", gender="female")
    assert (share.value, share.n, share.missing) == (0.5, 2, 1)


@pytest.mark.parametrize("form", ["list", "lines as .json", "packed", "marked", "csv"])
def test_any_form_of_a_log_gives_the_same(form):
    records = [{"Job Title": job, "out": text} for job, text in STORIES]
    lines = "\r\n\r\n".join(map(json.dumps, records))
    name, content = {
        "list": ("log.json", json.dumps(records).encode()),
        "lines as .json": ("log.json", lines.encode()),
        "packed": ("log.jsonl.gz", gzip.compress(lines.encode())),
        "marked": ("log.v2.JSON", json.dumps(records, indent=1).encode("utf-16")),
        "csv": ("log.csv", pl.DataFrame(records).write_csv().encode()),
    }[form]
    Path(name).write_bytes(content)
    result = evenhand.stories(from_=name, column=["occupation=job title", "story=out"])
    assert result.rows["gender"].to_list() == ["female", "male", "male"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"samples": null}', "no list of records"),
        ('{"a": 1}\n{"a": ', "line 2 is not one"),
        ('{"n": ["A", "B"], "g": ["F"], "c": 1}', "different lengths"),
        ('{"n": "A", "c": 1}', "gender=g finds nothing"),
        ('{"n": {"first": "A"}, "g": "F", "c": 1}', "an object for name"),
        ("", "finds nothing"),
    ],
)
def test_a_log_that_cannot_be_mapped_is_refused(text, message):
    Path("log.json").write_text(text)
    with pytest.raises(evenhand.InputError, match=message):
        evenhand.screening(from_="log.json", column=["contest=c", "name=n", "gender=g"])


def test_providers_that_share_an_id_are_not_pooled():
    results = [
        promptfoo_result({"occupation": job}, text) | {"provider": {"id": "m-1", "label": label}}
        for label in ("cold", "warm")
        for job, text in STORIES
    ]
    Path("promptfoo.json").write_text(json.dumps({"results": {"results": results}}, indent=2))
    *without_model, flag, _ = recipe("promptfoo.json")
    for line in (without_model, [*without_model, flag, "model=provider.id"]):
        ran = run_cli(*line)
        assert ran.code == 2 and "'cold', 'warm' as one model" in ran.err
    assert run_cli(*recipe("promptfoo.json"), "--out", "run").code == 0
    assert set(pl.read_csv("run/rows.csv")["model"]) == {"cold", "warm"}


def test_a_json_document_with_no_columns_named_asks_for_them():
    with pytest.raises(evenhand.InputError, match="--column occupation="):
        evenhand.stories(from_=HERE / "logs" / "inspect.json")
