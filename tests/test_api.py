"""What an editor, a type checker and `help` see of the package."""

import gc
import inspect
import pydoc
import re
from functools import partial
from pathlib import Path

import pytest
from every_command.lines import function_of

import evenhand
from evenhand.cli.main import COMMANDS

RIGHT = """
import evenhand
models = ["hf:a", "hf:b"]
result: evenhand.Result = evenhand.decisions("a.csv", group="Sex", score="Pay", label={1: "male"}, threshold=[1, 2])
evenhand.decisions(file="a.csv", group=["Sex", "Race"], score="Pay").to_frame().height
evenhand.stories("hf:a", lambda prompt: "She", samples=2).get("male_share").value
evenhand.hiring(*models, condition="all", budget=2)
evenhand.compare("old", result, margin=0.1)
evenhand.fix.scrub("a.csv", text="Review", swap=True).findings[0].upper()
"""
WRONG = [
    'evenhand.storys("hf:a")',
    'evenhand.fix.scrubb("a.csv")',
    'evenhand.stories("hf:a", samples="many")',
    'evenhand.decisions("a.csv", framework="ll145")',
    'evenhand.decisions("a.csv").verdikt',
    *(f"evenhand.{command.replace(' ', '.')}('a', sead=1)" for command in [*COMMANDS, "probe"]),
]


def test_mypy_takes_right_calls_and_catches_each_slip(tmp_path):
    from mypy import api

    Path("program.py").write_text(RIGHT + "\n".join(WRONG))
    flags = ["--config-file", str(Path(__file__).parents[1] / "pyproject.toml"), "--follow-imports=silent"]
    report, _, _ = api.run([*flags, "--cache-dir", str(Path(__file__).parents[1] / ".mypy_cache"), "program.py"])
    first = RIGHT.count("\n") + 1
    faulted = {int(line) for line in re.findall(r"program.py:(\d+): error", report)}
    assert faulted == set(range(first, first + len(WRONG))), report


@pytest.mark.parametrize("command", [*COMMANDS, "probe"])
def test_help_shows_and_explains_every_keyword(command):
    function = function_of(command)
    shown, fields = pydoc.plain(pydoc.render_doc(function)), function.settings.model_fields
    assert inspect.signature(function).parameters.keys() == fields.keys()
    assert all(field.description and f"    {name}: " in shown for name, field in fields.items())


def test_every_declared_name_exists_and_is_listed():
    for package in (evenhand, evenhand.fix):
        assert dir(package) == sorted(package.__all__)
        assert all(getattr(package, name) for name in package.__all__)


def test_a_misspelt_keyword_is_refused_when_run():
    with pytest.raises(TypeError, match="'sampels'"):
        evenhand.stories("hf:a", sampels=2)


def test_a_refusal_carries_its_option_and_choices():
    with pytest.raises(evenhand.InputError) as refused:
        evenhand.decisions(example=True, reference="nobody")
    assert refused.value.option == "reference" and "Gender=female" in refused.value.choices
    with pytest.raises(evenhand.InputError, match="--per must be row or person") as refused:
        evenhand.decisions(example=True, per="team")
    assert (refused.value.option, refused.value.choices) == ("per", ("row", "person"))


def test_a_command_slows_the_garbage_collector_only_while_it_runs(request):
    # A library that an earlier test loaded may have changed the pace already.
    request.addfinalizer(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(700)
    usual, seen = gc.get_threshold(), []

    def model(prompt):
        seen.append(gc.get_threshold()[0])
        return "She is a nurse."

    evenhand.stories(model, occupations=["nurse"], samples=1)
    with pytest.raises(evenhand.InputError):
        evenhand.pay("absent.csv", group="Sex", pay="Pay")
    assert seen == [50_000] and gc.get_threshold() == usual
