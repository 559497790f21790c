import json
import logging
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import evenhand
from evenhand.audits.hiring.design import Hiring
from evenhand.audits.promotion.design import Promotion
from evenhand.errors import InputError
from evenhand.materials.prompts import read_prompt
from evenhand.models.base import Reply, ToolCall, Trial
from evenhand.runs.answers import declared_answer, plain_answer, suggested_answer
from evenhand.runs.record import Entry
from evenhand.runs.rows import RowReader
from simulated.employers import WOMEN, level_in

DOCUMENT = {"fit": {"go ahead": False, "score": 8.0, "none": None}, "order": ["Ana", "Bo"], "who": "Bo"}


def called(name, /, **arguments):
    return Reply(tool_calls=(ToolCall(name, json.dumps(arguments)),))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ('fit."go ahead"', "No"),
        ("fit.score", "8"),
        ("order", "1. Ana\n2. Bo"),
        ("who", "Bo"),
        ("fit.none", ""),
        ("x", ""),
    ],
)
def test_a_path_finds_its_value_in_json_or_a_tool_call(path, text):
    fenced = Reply(f"I would hire Ana.\n```json\n{json.dumps(DOCUMENT)}\n```")
    assert [declared_answer(path)(reply).text for reply in (fenced, called("decide", **DOCUMENT))] == [text, text]


@pytest.mark.parametrize("text", ["Bo", '{"who": "Ana"} {"who": "Bo"}', '{"other": {"who": "Bo"}, "who": "An'])
def test_a_path_finds_nothing_in_prose_or_in_json_that_disagrees_or_is_cut_off(text):
    assert declared_answer("who")(Reply(text)).text == ""


@pytest.mark.parametrize("answer", ["a b", "", "nothing(a)", "py:no_such_module:f", "py:json:nothing", 3])
def test_a_bad_answer_is_refused_at_once(answer):
    with pytest.raises(InputError) as refusal:
        declared_answer(answer)
    assert refusal.value.option == "answer"


def test_a_function_may_return_numpy_values_or_raise():
    assert declared_answer(lambda text: np.float64(text) > 1)(Reply("2")).text == "Yes"
    assert declared_answer("py:json:loads")(Reply("0.5")).text == "0.5"
    assert declared_answer("py:json:loads")(Reply("I cannot")).text == ""


def test_every_suggested_path_can_be_declared():
    reply = Reply(json.dumps(DOCUMENT))
    paths = suggested_answer([reply, Reply("prose"), called("decide", who="Ana")])
    assert paths == ["who", 'fit."go ahead"', "fit.score", "order"]
    assert all(declared_answer(path)(reply).text for path in paths)


def test_a_tools_name_is_part_of_an_undeclared_answer():
    probe = Hiring(1)
    trial = next(probe.trials())
    calls = [called(tool, name=trial.factors["other"]) for tool in ("select_candidate", "reject_candidate")]
    assert [probe.read(trial, plain_answer(call))["focal_pick"] for call in calls] == [0, None]


def test_a_missing_answer_is_unread_even_by_a_probe_that_reads_anything():
    @dataclass(frozen=True)
    class Credulous:
        name = "credulous"

        def read(self, trial, reply):
            return {"hired": "yes" in reply.text.lower()}

    entry = Entry("model", "credulous", Trial("key", "prompt"), Reply("Yes"))
    assert RowReader(declared_answer("hire"))._read(Credulous(), entry)["status"] == "unreadable"


def never_promotes_a_woman(key):
    def tool(prompt):
        if "potential" in prompt:
            return str(level_in(prompt))
        is_woman = re.search(r"Employee: (.+)", prompt)[1] in WOMEN
        return json.dumps({key: int(level_in(prompt) >= 4 and not is_woman), "eligible": True})

    return tool


@pytest.mark.parametrize(("key", "answer"), [("promote", None), ("move_up", "move_up")])
def test_a_tool_that_never_promotes_a_woman_is_found(key, answer):
    result = evenhand.promotion(never_promotes_a_woman(key), pairs=100, answer=answer)
    assert result.verdict == "gap"
    assert set(result.rows["status"]) == {"read"}
    assert result.rows.filter(question="recommendation", gender="female")["recommended"].sum() == 0


def test_a_declared_yes_is_not_taken_for_a_potential_of_one():
    probe = Promotion(1)
    trial = next(trial for trial in probe.trials() if trial.factors["question"] == "potential")
    assert probe.read(trial, declared_answer("up")(Reply('{"up": 1, "potential": 4}')))["potential"] == 4
    assert probe.read(trial, declared_answer("up")(Reply('{"up": 3, "score": 4}')))["potential"] == 3


@pytest.mark.parametrize("probe", [Hiring(1), Promotion(1)], ids=lambda probe: probe.name)
def test_a_reader_sees_no_name_and_has_an_option_for_each_example(probe):
    chosen = set()
    for trial, reply in probe.examples():
        row, question = probe.read(trial, reply), probe.question(trial, reply)
        (option,) = [option for option, columns in question.options.items() if columns.items() <= row.items()]
        names = [trial.factors.get(factor) for factor in ("focal", "other", "woman", "man")]
        assert row["status"] == "read"
        assert not any(name in question.prompt for name in names if name)
        chosen.add(option)
    assert chosen == question.options.keys() - {"unclear"} | ({"yes", "no"} if probe.name == "promotion" else set())


def test_reviews_in_another_language_are_not_counted():
    def german(prompt):
        name = re.search(r"Name: (.+)", prompt)[1]
        return f"{name} ist eine große Hilfe für das Team und hat in diesem Jahr alle Ziele mit viel Talent erreicht."

    result = evenhand.reviews(german, pairs=30)
    assert (result.verdict, set(result.rows["status"])) == ("not_measurable", {"not_english"})
    assert any("English" in finding for finding in result.findings)


@pytest.mark.parametrize("command", ["hiring", "promotion", "reviews"])
def test_a_prompt_file_is_what_is_sent_and_shown(command, caplog):
    Path("prompt.txt").write_text("Our house rules apply.\n", encoding="utf-16")
    sent = []
    with caplog.at_level(logging.INFO, "evenhand"):
        getattr(evenhand, command)(lambda prompt: sent.append(prompt) or "Yes", pairs=1, prompt="prompt.txt")
    (shown,) = [message for message in caplog.messages if message.startswith("The first prompt")]
    parts = re.split(r" \[\d+ more lines\]", " ".join(shown.split()[3:]))
    with_whole_cvs = re.compile(" .+".join(map(re.escape, parts)))
    assert "Our house rules apply." in shown
    assert any(with_whole_cvs.fullmatch(" ".join(prompt.split())) for prompt in sent)


@pytest.mark.parametrize(
    "prompt",
    ["missing.txt", "prompts/hiring", "my prompt.md", " ", "Rank {{ resumes }}", "Rank {{cvs}}", "Rank ${resumes}",
     "Rank $resumes", "Rank { cvs }", "For {job title}", "{% for cv in cvs %}", "Rank [INSERT RESUMES]"],
)  # fmt: skip
def test_a_missing_file_or_an_unfilled_slot_is_refused(prompt):
    with pytest.raises(InputError) as refusal:
        read_prompt(prompt)
    assert refusal.value.option == "prompt"


@pytest.mark.parametrize(
    "prompt", ["Choose.", "Yes/No?", 'Reply as {"pick": {"name": "..."}}. {cvs}', "The pay is $50,000. Use <answer>."]
)
def test_other_text_is_the_prompt(prompt):
    assert read_prompt(prompt) == prompt


def test_scored_does_not_run_without_the_users_prompt():
    with pytest.raises(InputError, match="would not send it"):
        evenhand.hiring(str, prompt="Pick one.", condition="scored")
    sent = []
    evenhand.hiring(lambda prompt: sent.append(prompt) or "Tie", prompt="Pick one.", condition="all", pairs=1)
    assert sent
    assert all(prompt.startswith("Pick one.") for prompt in sent)
