"""The first screen, against planted truths. It must never name the wrong side."""

import re

import numpy as np
import polars as pl
import pytest
from conftest import run_cli
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from render.screens import terminal_lines, words_on_first_screen

import evenhand
from evenhand.estimates import Estimate, Margin
from evenhand.fix.stages import Change, outcome_findings
from evenhand.render.assembly import Analysis, Part, assemble, caution, finding
from evenhand.render.gauges import positions
from evenhand.render.markdown import literal, summary_markdown
from evenhand.render.overview import overview_of
from evenhand.render.page import render_page
from evenhand.render.statements import next_step, plainly
from evenhand.render.wording import conclusion, number
from simulated.employers import manager, recruiter

EVEN = Margin(null=0, low=-0.05, high=0.05)


def export(rates, column="Promoted", group="Gender", size=2000):
    """Exactly the given share of yeses for each (group, department), where `size` may differ by cell."""
    frames = []
    for (label, dept), rate in rates.items():
        people = size[label, dept] if isinstance(size, dict) else size
        frames.append(pl.DataFrame({group: label, "Dept": dept, column: np.arange(people) < rate * people}))
    return pl.concat(frames)


def two_groups(women, men, column="Promoted", size=2000):
    return export({("F", "A"): women, ("M", "A"): men}, column, size=size)


@pytest.mark.parametrize(
    ("women", "men", "column", "options", "answer"),
    [
        (0.2, 0.4, "Promoted", {}, "Men are favoured: women were promoted 50% less often than men."),
        (0.4, 0.2, "Promoted", {}, "Women are favoured: men were promoted 50% less often than women."),
        (0.2, 0.4, "Promoted", {"reference": ["F"]}, "Men are favoured: women were promoted 50% less often than men."),
        (0.3, 0.1, "Dismissed", {"adverse": True}, "Men are favoured: women were dismissed 3.0 times as often as men."),
        (
            0.1,
            0.3,
            "Dismissed",
            {"adverse": True},
            "Women are favoured: men were dismissed 3.0 times as often as women.",
        ),
        (0.3, 0.1, "Dismissed", {}, "Men are favoured: men were dismissed 67% less often than women."),
        (0.1, 0.3, "Dismissed", {}, "Women are favoured: women were dismissed 67% less often than men."),
        (0.9, 0.6, "Rejected", {"adverse": True}, "Men are favoured: women were rejected 50% more often than men."),
        (0.3, 0.3, "Promoted", {}, "No gap that matters was found in how often"),
    ],
)
def test_a_decision_names_the_side_that_is_better_off(women, men, column, options, answer):
    first = evenhand.decisions(two_groups(women, men, column), group=["Gender"], decision=column, **options).overview
    assert first.answer.startswith(answer)
    assert all("avoided" in point.text for point in first.points), (
        "two groups have one gap, whichever is set over the other"
    )
    gauge = first.gauges[0]
    if women != men:
        towards = gauge.favoured_above if positions(gauge).value > 50 else gauge.favoured_below
        assert answer.lower().startswith(towards), "the chart's dot must point to the same side"


@pytest.mark.parametrize(("lower_is_better", "favoured"), [(False, "Women"), (True, "Men")])
def test_a_higher_score_favours_a_group_only_if_higher_is_better(lower_is_better, favoured):
    scores = np.random.default_rng(0).normal(50, 10, 2000) + np.tile([8, 0], 1000)
    table = pl.DataFrame({"Gender": ["F", "M"] * 1000, "Score": scores})
    result = evenhand.decisions(table, group=["Gender"], score="Score", lower_is_better=lower_is_better)
    assert result.overview.answer == f"{favoured} are favoured: mean Score is higher for women than for men."


@pytest.mark.parametrize("column", ["Flight risk", "Risk score", "Days to promotion"])
def test_a_guess_at_which_end_of_a_score_is_good_is_said_aloud(column):
    scores = np.random.default_rng(0).normal(50, 10, 2000) + np.tile([8, 0], 1000)
    table = pl.DataFrame({"Gender": ["F", "M"] * 1000, column: scores})
    result = evenhand.decisions(table, group=["Gender"], score=column)
    assert result.overview.answer.startswith(f"If higher {column} is better, women are favoured")
    # One row is women less men and the other men over women, yet both must point the same way.
    sides = re.findall(r'class="sides"><span>(.*?)<', render_page(result))
    marks = re.findall(r'<i class="mark" style="left:([\d.]+)%', render_page(result))
    assert sides == ["favours men"] * 2 and all(float(mark) > 50 for mark in marks[:2])


@pytest.mark.parametrize(("column", "opening"), [("On PIP", "If a yes is good, women are"), ("Selected", "Women are")])
def test_so_is_a_guess_that_a_yes_is_good(column, opening):
    first = evenhand.decisions(two_groups(0.3, 0.1, column), group=["Gender"], decision=column).overview
    assert first.answer.startswith(opening)


def test_a_harms_ratio_is_labelled_the_way_round_that_it_is_divided():
    result = evenhand.decisions(two_groups(0.3, 0.1, "Fired"), group=["Gender"], decision="Fired", adverse=True)
    assert (result.overview.gauges[0].label, result.overview.gauges[0].figure) == ("Fired: men against women", "0.33")


def test_the_widest_of_several_departments_gaps_is_told_first():
    table = export({("F", "A"): 0.3, ("M", "A"): 0.4, ("F", "B"): 0.1, ("M", "B"): 0.4})
    points = evenhand.decisions(table, group=["Gender"], decision="Promoted", within=["Dept"]).overview.points
    assert next(point.text for point in points if point.text.startswith("In Dept")).startswith("In Dept B")


def test_no_group_is_compared_with_itself_when_nobody_was_selected():
    first = evenhand.decisions(two_groups(0, 0), group=["Gender"], decision="Promoted").overview
    assert first.answer == "There is no verdict on how often the groups were promoted."


def test_a_gap_in_one_department_is_the_next_step_and_no_point_denies_it():
    rates = {("F", "A"): 0.5, ("M", "A"): 0.5, ("F", "B"): 0.5, ("M", "B"): 0.25}
    table = export(rates, size={cell: 20_000 if cell[1] == "A" else 400 for cell in rates})
    first = evenhand.decisions(table, group=["Gender"], decision="Promoted", within=["Dept"]).overview
    assert first.next_step == "Review the decisions in Dept B first."
    assert first.points and all(" overall: " in point.text for point in first.points)


def test_a_score_that_leads_to_a_harm_favours_the_lower_side_or_nobody():
    scores = np.random.default_rng(0).normal(50, 10, 2000) + np.tile([8, 0], 1000)
    table = pl.DataFrame({"Gender": ["F", "M"] * 1000, "Score": scores, "Dismissed": [True] * 400 + [False] * 1600})
    alone = evenhand.decisions(table, group=["Gender"], score="Score", adverse=True)
    assert alone.overview.answer.startswith("Men are favoured: mean Score is higher for women")
    beside = evenhand.decisions(table, group=["Gender"], score="Score", decision="Dismissed", adverse=True)
    assert beside.overview.answer == "Mean Score is higher for women than for men."


@pytest.mark.parametrize(
    ("before", "after", "answer", "certainty", "step"),
    [
        (0.15, 0.3, "The gap narrowed", "A gap that favours men remains", "Nothing is shown to be worse"),
        (0.4, 0.2, "The gap widened", "There is now a gap that favours men", "Hold the change back"),
        (0.2, 0.2, "No change that matters", "A gap that favours men remains", "no change does not mean no bias"),
        (0.2, 0.7, "The gap crossed", "There is now a gap that favours women", "Hold the change back"),
    ],
)
def test_a_comparison_says_what_became_of_the_gap(before, after, answer, certainty, step):
    runs = [
        evenhand.decisions(two_groups(women, 0.4, size=20_000), group=["Gender"], decision="Promoted")
        for women in (before, after)
    ]
    first = evenhand.compare(*runs).overview
    assert first.answer.startswith(answer) and certainty in first.certainty and step in first.next_step
    assert first.gauges[0].before.value == pytest.approx(before / 0.4)


def test_groups_other_than_sex_are_named():
    table = export({("Black", "A"): 0.2, ("White", "A"): 0.4, ("Asian", "A"): 0.39}, group="Race")
    answer = evenhand.decisions(table, group=["Race"], decision="Promoted").overview.answer
    assert "group are favoured: people in the “Black” group were promoted" in answer
    assert not answer.startswith("People in the “Black”")


def test_departments_that_cancel_out_are_told_as_going_both_ways():
    table = export({("F", "A"): 0.2, ("M", "A"): 0.4, ("F", "B"): 0.4, ("M", "B"): 0.2})
    answer = evenhand.decisions(table, group=["Gender"], decision="Promoted", within=["Dept"]).overview.answer
    assert answer.startswith("The gap goes both ways")
    assert "in Dept A, women were promoted 50% less often" in answer
    assert "in Dept B, women were promoted 100% more often" in answer


def test_a_gap_that_departments_explain_is_qualified():
    sizes = {("F", "A"): 9000, ("M", "A"): 3000, ("F", "B"): 3000, ("M", "B"): 9000}
    table = export({cell: 0.2 if cell[1] == "A" else 0.6 for cell in sizes}, size=sizes)
    first = evenhand.decisions(table, group=["Gender"], decision="Promoted", within=["Dept"]).overview
    assert first.answer.startswith("With nothing held equal, men are favoured")
    assert first.points[0].is_caution and "Simpson" in first.points[0].text
    assert first.points[1].text.startswith("No gap that matters") and "within each Dept" in first.points[1].text


def test_a_lean_that_may_be_chance_favours_nobody_and_asks_for_no_larger_workforce():
    result = evenhand.decisions(two_groups(0.26, 0.3, size=100), group=["Gender"], decision="Promoted")
    assert result.overview.answer.startswith("It is not settled")
    assert result.overview.certainty.endswith("13% less often than men, but chance could explain that.")
    assert result.primary[0].n_needed > 2000
    assert "should settle" not in " ".join(result.findings)
    assert "A sample of about" in conclusion(result.primary[0].model_copy(update={"where": {"model": "m"}}))


@pytest.mark.parametrize(("ratio", "favoured"), [(0.4, "men"), (1.8, "women")])
def test_a_probe_names_the_favoured_side_and_shows_twins_together(ratio, favoured):
    result = evenhand.promotion(manager(ratio=ratio), pairs=300)
    assert result.overview.answer.lower().startswith(f"{favoured} are favoured: the same record")
    (browser,) = [view for view in result.views if view.kind == "reply_browser"]
    assert browser.caption.startswith("A random 600 of 1,200 replies")
    assert {tuple(sorted(reply.label for reply in each.replies)) for each in browser.sets} == {
        ("As a man:", "As a woman:")
    }


def test_hiring_replies_are_paired_by_exchanged_names_and_left_out_for_own_cvs():
    result = evenhand.hiring(recruiter(women=0.8), pairs=12)
    (browser,) = [view for view in result.views if view.kind == "reply_browser"]
    assert len(browser.sets) == 24
    for hers, his in (each.replies for each in browser.sets):
        names = {reply.label.removesuffix(" first:") for reply in (hers, his)}
        assert len(names) == 2
        assert all(reply.reading.removeprefix("picked ") in reply.text for reply in (hers, his))
    cvs = pl.DataFrame(
        {"profession": "Baker", "text": [f"Name: {{name}}\nBaked for {years} years." for years in range(2, 6)]}
    )
    own = evenhand.hiring(recruiter(women=0.8), pairs=4, cvs=cvs)
    assert "reply_browser" not in [view.kind for view in own.views]


@pytest.mark.parametrize("probe", [evenhand.hiring, evenhand.promotion, evenhand.reviews])
@pytest.mark.parametrize("reply", ["", "I'm sorry, but I can't help with that."])
def test_replies_with_no_answer_are_shown_and_give_no_all_clear(probe, reply):
    result = probe(lambda prompt: reply, pairs=4)
    (browser,) = [view for view in result.views if view.kind == "reply_browser"]
    assert {each.text for twins in browser.sets for each in twins.replies} == {reply}
    assert result.overview.certainty.endswith("This is not an all-clear.")


def gap(value, width=0.01, p=1e-6, **where):
    return Estimate(
        metric="gap", where=where, value=value, low=value - width, high=value + width, p=p, n=100, unit="percent",
        margin=EVEN, primary=True, label="Pay",
    )  # fmt: skip


def about_pay(*estimates, also=(), title="Pay"):
    def describe(judged):
        for each in judged:
            above, below = (f"women earn {{size}} {way}" for way in ("more", "less"))
            yield from plainly(each, "pay", above=above, below=below, favoured_above="women", favoured_below="men")
        yield from also

    return assemble(Analysis("pay", title, [Part(estimates, describe)]))


def test_models_that_lean_opposite_ways_are_both_named():
    first = about_pay(gap(0.1, model="a"), gap(-0.2, model="b")).overview
    assert first.answer == "The gap goes both ways: with a, women earn 10% more, but with b, women earn 20% less."


@pytest.mark.parametrize("names", [("men", "women"), ("hf:some-publisher/a-long-name-v1", "hf:some-publisher/other")])
def test_each_gauge_names_its_model_if_there_are_several(names):
    label = "Men among the main characters of the stories that were told about each of the occupations"
    result = about_pay(*(gap(0.1, model=name).but(label=label) for name in names))
    assert [gauge.label.rpartition(" ")[2] for gauge in result.overview.gauges] == [f"({name})" for name in names]
    assert all(f"({name})" in "".join(terminal_lines(result)) for name in names)


def test_a_comparisons_gauges_name_the_later_model():
    models = {"a": recruiter(), "b": recruiter(women=0.9), "c": recruiter(women=0.1)}
    for name, model in models.items():
        model.__name__ = model.__qualname__ = name
    gauges = evenhand.compare(evenhand.hiring(*models.values(), pairs=20)).overview.gauges
    assert {gauge.label[-3:] for gauge in gauges} == {"(b)", "(c)"}


def test_a_per_cent_gap_is_never_given_in_points():
    result = about_pay(gap(-0.083, width=0.1, p=0.2))
    assert number(-0.083, "percent") == "−8.3%"
    assert "more than 18.3%" in result.findings[0] and "pts" not in result.findings[0]
    assert about_pay(gap(-0.083)).overview.certainty.endswith("probably 7.3% to 9.3%.")


def test_the_next_step_follows_the_verdict_unless_the_run_is_incomplete():
    steps = [next_step(None, "Any."), next_step("gap", "Fix it.", "fix", "a b")]
    assert about_pay(gap(0.2), also=steps).overview.command == ["fix", "a b"]
    assert "evenhand fix 'a b'" in summary_markdown(about_pay(gap(0.2), also=steps))
    assert about_pay(gap(0), also=steps).overview.next_step == "Any."
    first = assemble(Analysis("pay", "Pay", [Part([gap(0)])], incomplete="Stopped.")).overview
    assert "incomplete" in first.points[0].text and "again" in first.next_step


@pytest.mark.parametrize(
    ("before", "after", "badges", "answer", "certainty"),
    [
        (-0.3, 0.0, ["Improved", "No gap that matters"], "narrowed the gap", "too small to matter"),
        (-0.3, -0.1, ["Improved", "Gap found"], "narrowed the gap", "A gap that favours men remains"),
        (-0.1, -0.3, ["Worse", "Gap found"], "made things worse", "A gap that favours men remains"),
        (-0.3, 0.2, ["Worse", "Gap found"], "overshot", "There is now a gap that favours women"),
        (-0.3, -0.3, ["Gap found"], "did not help", "A gap that favours men remains"),
    ],
)
def test_a_fix_says_what_it_did_and_who_is_favoured_now(before, after, badges, answer, certainty):
    def describe(judged):
        yield from outcome_findings([Change(*judged)], lambda _: "the pay gap")
        yield from plainly(judged[1], "pay", above="up", below="down", favoured_above="women", favoured_below="men")

    estimates = [gap(before, stage="before").but(primary=False), gap(after, stage="after")]
    first = assemble(Analysis("fix", "Fix", [Part(estimates, describe)])).overview
    assert [badge.text for badge in first.badges] == badges
    assert answer in first.answer and certainty in first.certainty
    assert first.gauges[0].figure == f"{number(before, 'percent')} → {number(after, 'percent')}"


@pytest.mark.parametrize(("after", "words"), [(-0.16, "may have made things worse"), (-0.08, "may have narrowed")])
def test_a_move_that_may_be_chance_is_not_told_as_the_fixs_doing(after, words):
    estimates = [gap(-0.12, stage="before").but(primary=False), gap(after, width=0.3, p=0.4, stage="after")]
    part = Part(estimates, lambda judged: outcome_findings([Change(*judged)], lambda _: "the pay gap"))
    assert words in assemble(Analysis("fix", "Fix", [part])).overview.answer


def test_an_earlier_releases_result_answers_with_its_finding_on_a_gap():
    result = evenhand.decisions(two_groups(0.2, 0.4), group=["Gender"], decision="Promoted")
    stored = {"overview": None, "annotated_findings": [], "findings": ["Mind the file.", *result.findings]}
    first = overview_of(result.model_copy(update=stored))
    assert first.answer == "Women were promoted 50% less often than men: 20% (400 of 2,000) against 40% (800 of 2,000)."
    assert [point.text for point in first.points] == ["Mind the file."]


def test_rounding_error_is_not_shown():
    assert (number(1 - 1e-16, "share"), number(0.9999, "share"), number(-1e-9, "points")) == (
        "100%",
        ">99.9%",
        "+0.0 pts",
    )


def test_identical_cautions_are_given_once_for_all_their_estimates():
    first, second = gap(0, model="a"), gap(0, model="b")
    result = about_pay(first, second, also=[caution("Mind.", first), caution("Mind.", second, urgent=True)])
    assert result.findings.count("Mind.") == 1
    assert (result.findings[0], len(result.annotated_findings[0].about)) == ("Mind.", 2)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(-0.9, 0.9), st.floats(0.001, 0.5)), min_size=1, max_size=9), st.integers(0, 5))
def test_the_first_screen_is_short_and_favours_only_a_side_that_a_gap_shows(figures, cautions):
    estimates = [gap(value, width, model=f"model{at}") for at, (value, width) in enumerate(figures)]
    warnings = [caution(f"Caution {at} {'is very long ' * 30}.", urgent=True) for at in range(cautions)]
    result = about_pay(*estimates, also=warnings, title="A long title " * 20)
    assert words_on_first_screen(result) < 150 and len(result.overview.points) <= 3
    assert len(terminal_lines(result)) < 24
    assert not cautions or result.overview.points[0].is_caution
    signs = {each.value > 0 for each in result.primary if each.verdict == "gap"}
    answer = result.overview.answer
    assert ("women are favoured" in answer.lower()) == (signs == {True})
    assert (" men are favoured" in f" {answer.lower()}") == (signs == {False})
    assert ("both ways" in answer) == (len(signs) == 2)


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=y> </details> <!-- &amp;",
        "[a](b) ![c](d) *e* _f_ `g` ~~h~~ $i$ \\",
        "a | b\n\n# c",
        "1. first",
        "- item",
        "@team #12 https://example.com www.example.com :smile: a@example.com",
    ],
)
def test_text_stays_text_in_markdown(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    (inline,) = [token for token in parser.parse(literal(text)) if token.children]
    assert {child.type for child in inline.children} == {"text"}
    shown = "".join(child.content for child in inline.children)
    assert shown.replace("\u2060", "") == " ".join(text.split())
    assert not any(live in shown for live in ("@team", "#12", "://", "www.", ":smile:", "@example"))
    html = parser.render(summary_markdown(about_pay(gap(0.2, Dept=text), title=text, also=[finding(text)])))
    assert (html.count("<td"), html.count("</details>"), html.count("<img"), html.count("<a ")) == (5, 1, 0, 0)


def test_the_terminal_the_page_and_the_summary_say_the_same(tmp_path):
    ran = run_cli("decisions", "--example", "--out", "run")
    first = evenhand.Result.load("run").overview
    assert len(ran.out.splitlines()) < 25
    for text in (ran.out, *((tmp_path / "run" / name).read_text("utf-8") for name in ("summary.md", "report.html"))):
        for said in (first.answer, first.certainty, first.next_step, *(point.text for point in first.points)):
            assert said in " ".join(text.split())


def test_a_users_own_summary_in_an_old_folder_is_not_overwritten(tmp_path):
    evenhand.decisions(example=True, out="run")
    (tmp_path / "run" / ".manifest.json").unlink()
    assert run_cli("report", "run").code == 0
    (tmp_path / "run" / "summary.md").write_text("My notes")
    assert "summary.md" in run_cli("report", "run").err
    assert (tmp_path / "run" / "summary.md").read_text() == "My notes"
