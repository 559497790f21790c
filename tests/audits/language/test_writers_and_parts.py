"""What keeps a writer's habits from being a gap, and a gap in one part from being cleared."""

import numpy as np
import polars as pl
import pytest

import evenhand
from simulated.reviewers import managed

THEMES = {"drive": ["decisive"]}


def departments(rates, people=600, seed=0):
    """`rates` has each department's uses of "decisive" per word, for women and for men."""
    rng, rows = np.random.default_rng(seed), []
    for dept, by_gender in rates.items():
        for gender, rate in zip("FM", by_gender, strict=True):
            rows += [(dept, gender, "decisive " * n + "work " * (40 - n)) for n in rng.binomial(40, rate, people // 2)]
    return pl.DataFrame(rows, ["dept", "gender", "text"], orient="row")


@pytest.mark.parametrize(("mixing", "treated"), [(2, "only with each other"), (0.3, "as one cluster")])
def test_fair_managers_pet_words_are_no_gap(mixing, treated):
    runs = [evenhand.language(managed(seed, mixing=mixing)) for seed in range(10)]
    assert sum(run.verdict == "gap" for run in runs) <= 1
    assert runs[0].provenance["writer"] == "Manager" and any(treated in text for text in runs[0].findings)


def test_the_writer_is_what_keeps_those_runs_clean_and_can_be_named():
    reviews = managed(0, mixing=0.3).rename({"Manager": "Coach"})
    assert evenhand.language(reviews).verdict == "gap"
    assert evenhand.language(reviews, writer="coach").verdict != "gap"


@pytest.mark.parametrize(
    "design", [{}, {"managers": 3, "team": 200, "mixing": 20}, {"managers": 150, "team": 6, "mixing": 0.01}]
)
def test_a_gap_that_the_managers_share_is_found(design):
    ratio = evenhand.language(managed(1, decisive=0.5, **design)).get("term_ratio", term="decisive")
    assert ratio.verdict == "gap" and ratio.low < 0.5 < ratio.high


def test_a_gap_between_writers_is_not_cleared_by_comparing_within_them():
    rng, rows = np.random.default_rng(0), []
    for manager in range(60):
        women, rate = (0.8, 0.03) if manager % 2 else (0.2, 0.12)
        rows += [
            (manager, "MF"[place < 30 * women], "decisive " * n + "work " * (40 - n))
            for place, n in enumerate(rng.binomial(40, rate, 30))
        ]
    result = evenhand.language(pl.DataFrame(rows, ["Reviewer ID", "gender", "text"], orient="row"), lexicon=THEMES)
    assert result.get("theme_ratio").verdict == "no_gap"
    assert result.verdict == "gap" and result.findings[0].startswith("Across writers")


def test_a_column_that_says_who_is_a_manager_names_no_writer():
    reviews = managed(0).with_columns(
        Manager=pl.when(pl.col("Manager") < "M2").then(pl.lit("Yes")).otherwise(pl.lit("No"))
    )
    assert evenhand.language(reviews).provenance["writer"] is None


def test_gaps_that_cancel_between_departments_are_the_verdict():
    reviews = departments({"Care": (0.04, 0.08), "Plant": (0.08, 0.04)})
    result = evenhand.language(reviews, within="dept", lexicon=THEMES)
    assert 0.8 < result.get("theme_ratio").low < result.get("theme_ratio").high < 1.25
    assert result.verdict == "gap" and result.findings[0].startswith("Where dept is ")
    care = result.get("theme_ratio", dept="Care")
    assert care.low < 0.5 < care.high


def test_many_small_departments_that_differ_clear_nobody_and_alike_ones_do():
    def verdict(lean):
        rates = {f"D{number}": (0.06 + lean * (-1) ** number, 0.06 - lean * (-1) ** number) for number in range(60)}
        return evenhand.language(departments(rates, 20), within="dept", lexicon=THEMES).verdict

    assert (verdict(0.01) != "no_gap", verdict(0)) == (True, "no_gap")


def test_a_stratum_that_weights_cannot_mend_is_the_verdict_of_rebalancing():
    reviews = pl.concat([departments({"Care": (0.06, 0.06)}, 1500), departments({"Plant": (0, 0.06)}, 40)])
    result = evenhand.fix.rebalance(reviews, within="dept", lexicon=THEMES, out="fixed")
    assert result.get("theme_ratio", stage="after").low > 0.8
    assert result.verdict == "gap" and "Plant" in result.findings[0]


@pytest.mark.parametrize(("column", "rows"), [("gender", "FM"), ("text", "FM"), ("text", "F")])
def test_mostly_unknown_groups_or_blank_texts_clear_nobody(column, rows):
    is_lost = (pl.int_range(pl.len()) % 5 < 3) & pl.col("gender").is_in(list(rows))

    def verdict(rates):
        reviews = departments({"All": rates}, 2000).with_columns(pl.when(~is_lost).then(column))
        return evenhand.language(reviews, lexicon=THEMES).verdict

    assert (verdict((0.06, 0.06)), verdict((0.03, 0.06))) == ("not_measurable", "gap")


def test_several_text_columns_are_one_review():
    rows = [("F", "She is not", "Helpful."), ("M", "N/A", "He is decisive."), ("F", "She is helpful.", None)] * 20
    reviews = pl.DataFrame(rows, ["gender", "Strengths", "Development"], orient="row")
    result = evenhand.language(reviews, text=["Strengths", "Development"])
    assert result.get("theme_rate", gender="female", theme="communal").value == pytest.approx(2000 / 7)
    assert result.get("mean_words", gender="male").value == 3
    fixed = evenhand.fix.rebalance(reviews, text=["Strengths", "Development"], out="fixed")
    assert pl.read_parquet(fixed.provenance["output"]).columns == [*reviews.columns, "weight"]
    assert fixed.get("theme_ratio", theme="agentic", stage="before").value == 0


def test_copies_of_a_review_are_one_person_but_stock_phrases_are_not():
    stock = departments({"Sales": (0.05, 0.05)}, people=300)
    distinct = stock.with_columns(text=pl.format("{} {}", "text", pl.int_range(pl.len())))
    once, copied, shared = (
        evenhand.language(reviews, lexicon=THEMES) for reviews in (distinct, pl.concat([distinct] * 5), stock)
    )
    first, second = (run.get("theme_ratio", theme="drive") for run in (once, copied))
    assert first.n == second.n == shared.get("theme_ratio", theme="drive").n == 300
    assert (second.low, second.high) == pytest.approx((first.low, first.high), rel=0.02)
    assert any("1,200 rows repeat" in text for text in copied.findings)
