import shutil
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from conftest import run_cli

import evenhand
from evenhand.fix.retraining.design import read_history
from evenhand.fix.retraining.learning import cutoff_for
from evenhand.fix.retraining.measure import ratio_of_ratios
from evenhand.fix.retraining.settings import RetrainSettings
from simulated.promotions import promotions

COLUMNS = {"group": "sex", "decision": "promoted"}
FLAGS = ["--group", "sex", "--decision", "promoted"]


def retrain(table, **options):
    return evenhand.fix.retrain(table, **COLUMNS | options)


def saved_model(result):
    return skops.io.load(result.provenance["model"], trusted=result.provenance["trusted_types"])


def ratio(result, stage, metric="rate_ratio"):
    return result.get(metric, stage=stage, sex="female")


@pytest.fixture(scope="module")
def skewed():
    return promotions(6000, hours_gap=6).drop("deserved")


@pytest.fixture(scope="module")
def run(skewed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("retrain")
    skewed.write_csv(folder / "table.csv")
    return retrain(folder / "table.csv", out=folder / "run")


def test_weights_close_the_gap_at_a_stated_cost(run):
    assert ratio(run, "before").high < 0.6
    assert 0.7 < ratio(run, "after").value < 1
    assert run.primary == [ratio(run, "after")]
    assert run.findings[0].startswith("The fix narrowed the gap")
    assert run.get("accuracy_change").high < 0
    assert any(point.text.startswith("Accuracy fell") for point in run.overview.points)
    assert run.provenance["dropped"] == ["relationship"]
    assert run.provenance["columns"] == ["dept", "hours", "performance"]
    assert max(found.value for found in run.find("tradeoff_rate_ratio")) >= 1
    assert len(run.find("feedback_rate_ratio")) == 8
    before, after = (run.get("selected_share", stage=stage).value for stage in ("before", "after"))
    assert after == pytest.approx(before, abs=0.03)


def test_the_saved_model_gives_the_reported_figures_from_the_raw_table(run):
    rows = pd.read_csv(run.provenance["output"])
    model, held_out = saved_model(run), rows[rows.split == "test"]
    decided = model.predict(held_out)
    rates = pd.Series(decided).groupby(held_out.sex.to_numpy()).mean()
    assert rates.Female / rates.Male == pytest.approx(ratio(run, "after").value)
    assert np.mean(decided == (held_out.promoted == "Yes")) == pytest.approx(run.get("accuracy", stage="after").value)
    assert (decided == (model.predict_proba(held_out)[:, 1] >= run.provenance["cutoff"])).all()
    assert (model.predict(held_out[["performance", "hours", "dept"]]) == decided).all()
    assert model.predict(held_out.head(1)) == decided[0]


def test_accuracy_is_set_beside_that_of_always_saying_no(run):
    refused = (pl.read_csv(run.provenance["output"]).filter(split="test")["promoted"] == "No").mean()
    assert run.get("always_no_accuracy").value == pytest.approx(refused)
    assert any(f"Saying no to everyone scores {refused:.1%}" in finding for finding in run.findings)


def test_other_splits_show_how_far_the_result_moves(run):
    own, others = ratio(run, "after"), [found.value for found in run.find("split_rate_ratio")]
    assert len({own.value, *others}) == 5
    assert own.low < fmean(others) < own.high
    assert all(found.high < 0 for found in run.find("split_accuracy_change"))
    span = f"runs from {min(own.value, *others):.2f} to {max(own.value, *others):.2f}"
    assert any(span in finding for finding in run.findings)


def test_the_saved_model_reads_cells_as_people_write_them(run, skewed):
    model = saved_model(run)
    untidy = skewed.with_columns(pl.col("dept").str.to_uppercase() + " ", pl.col("hours").cast(pl.String))
    assert (model.predict_proba(untidy.rename({"dept": "Dept"})) == model.predict_proba(skewed)).all()
    assert len(model.predict(skewed.head(3).with_columns(dept=pl.lit("New"), hours=None))) == 3
    with pytest.raises(evenhand.InputError, match="no column 'hours'"):
        model.predict(skewed.drop("hours"))


@pytest.mark.parametrize("form", ["%d.%m.%Y", "%m/%d/%y"])
def test_the_saved_model_reads_one_rows_date_in_the_order_that_it_learnt(form):
    days = pl.Series(np.random.default_rng(0).integers(18_262, 18_628, 600)).cast(pl.Date)
    table = promotions(600).select("sex", hired=days.dt.strftime(form), promoted=days.dt.month() < 7)
    model, unclear = saved_model(retrain(table)), days.dt.day() < 13
    assert (model.predict(table.filter(unclear)) == model.predict(table)[unclear]).all()


def test_moderate_weights_work_in_another_pipeline(skewed):
    from sklearn.linear_model import LogisticRegression

    skewed.write_csv("table.csv")
    run = retrain("table.csv", margin=0.2)
    rows = pl.read_csv(run.provenance["output"])
    matrix, woman = rows.select("hours", "performance").to_numpy(), (rows["sex"] == "Female").to_numpy()
    scores = LogisticRegression().fit(matrix, rows["training_label"], rows["sample_weight"]).predict_proba(matrix)[:, 1]
    decided = scores >= cutoff_for(scores, rows["decision_after"].mean())
    assert 0.7 < decided[woman].mean() / decided[~woman].mean() < 1.25


def test_nothing_is_chosen_on_held_out_rows(run, skewed):
    held_out = pl.read_csv(run.provenance["output"])["split"] == "test"
    scrambled = pl.when(held_out).then(pl.col("hours", "performance", "relationship").shuffle(1))
    other = retrain(skewed.with_columns(scrambled.otherwise(pl.col("hours", "performance", "relationship"))))
    assert ratio(other, "after").value != ratio(run, "after").value
    assert (saved_model(other).predict_proba(skewed) == saved_model(run).predict_proba(skewed)).all()


def test_the_same_table_in_another_form_gives_the_same_result(run, skewed):
    frame = skewed.to_pandas().iloc[:, ::-1]
    assert retrain(frame.assign(performance=frame.performance.map("{:e}".format))).estimates == run.estimates


def test_the_gap_is_closed_when_men_are_behind(skewed):
    result = retrain(skewed.with_columns(pl.col("sex").replace({"Female": "Male", "Male": "Female"})), target=1)
    assert ratio(result, "before").low > 1.5
    assert ratio(result, "after").low < 1 < ratio(result, "after").high


def test_a_shortfall_of_15_per_cent_that_no_weights_mend_is_a_gap_and_not_called_small():
    cells = {("F", "high", True): 850, ("F", "low", False): 1150, ("M", "high", True): 1000, ("M", "low", False): 1000}
    rows = [row for row, count in cells.items() for _ in range(count)]
    result = retrain(pl.DataFrame(rows, schema=["sex", "band", "promoted"], orient="row"))
    assert (result.verdict, ratio(result, "after").margin.low) == ("gap", 0.9)
    assert "inside the margin" not in str(result)
    assert "small to begin with" not in str(result)


def test_a_fix_with_nothing_to_do_says_so_first():
    result = retrain(promotions(penalty=0), ignore="deserved")
    assert result.provenance["strength"] == 0
    assert result.findings[0].startswith("The fix changed nothing")


def test_relabelling_restores_the_rates_of_true_performance():
    result = retrain(promotions(40_000), criterion="performance", truth="deserved")
    assert ratio(result, "before", "label_rate_ratio").value == pytest.approx(0.86, abs=0.04)
    for sex in ("female", "male"):
        true_rate = result.get("truth_rate", sex=sex).value
        for metric in ("label_rate", "selection_rate"):
            assert result.get(metric, sex=sex, stage="after").value == pytest.approx(true_rate, abs=0.012)
    assert result.provenance["strength"] is None
    assert result.findings[0].startswith("The fix narrowed the gap")


def test_relabelling_from_a_short_scale_keeps_the_reference_groups_rate():
    table = promotions(8000).with_columns(rating=pl.col("performance").round()).drop("deserved", "performance")
    result = retrain(table, criterion="rating")
    rows = (
        pl.read_parquet(result.provenance["output"])
        .group_by("sex")
        .agg(old=(pl.col("promoted") == "Yes").mean(), new=pl.col("training_label").mean())
    )
    assert rows["new"].to_list() == pytest.approx([rows["old"].max()] * 2, abs=0.02)


@pytest.mark.parametrize("learner", [None, "trees"])
def test_text_is_scrubbed_in_training_and_by_the_saved_model(learner):
    table = promotions(3000, penalty=0.6)
    words = pl.when("deserved").then(pl.lit("excellent")).otherwise(pl.lit("uneven"))
    she = pl.when(pl.col("sex") == "Female").then(pl.lit("She")).otherwise(pl.lit("He"))
    review = pl.format("{} has done {} work on the team's projects this year, as case {} shows.", she, words, "hours")
    table = table.select("sex", "promoted", review=review)
    result = retrain(table, text="review", remedy=["scrub", "rebalance"], learner=learner)
    assert ratio(result, "before").high < 0.7
    assert ratio(result, "after").low < 1 < ratio(result, "after").high
    pair = pl.DataFrame({"review": ["She has done excellent work.", "He has done excellent work."]})
    assert np.ptp(saved_model(result).predict_proba(pair)[:, 1]) == 0


def test_a_persons_rows_stay_on_one_side():
    table = promotions(300)
    result = retrain(pl.concat([table] * 3), person="EmployeeID", ignore="deserved")
    splits = pl.read_parquet(result.provenance["output"]).group_by("EmployeeID").agg(pl.col("split").n_unique())
    assert splits["split"].max() == 1


@pytest.mark.parametrize("learner", ["trees", "linear"])
def test_blanks_other_groups_and_second_columns_of_sex(learner):
    row = pl.int_range(pl.len())
    table = promotions(600, hours_gap=6).with_columns(
        sex=pl.when(row < 12).then(pl.lit("Non-binary")).when(row > 20).then("sex"),
        promoted=pl.when(row % 50 > 0).then("promoted"),
        hours=pl.when(row % 9 > 0).then("hours"),
        rare=pl.when(row.is_in([1, 2, 3])).then(row),
        gender_code=(pl.col("sex") == "Male").cast(int) + 1,
        split=pl.col("dept"),
    )
    result = retrain(table, group=["sex", "dept"], ignore="deserved", learner=learner)
    assert not {"gender_code", "dept", "EmployeeID"} & set(result.provenance["columns"])
    rows = pl.read_parquet(result.provenance["output"])
    assert rows["split"].equals(table["split"])
    assert rows["training_label"].null_count() == 12
    assert result.get("selection_rate", stage="after", dept="Sales").n


def test_amplification_intervals_cover_the_truth():
    history = read_history(RetrainSettings(file=promotions(2000), **COLUMNS))
    covered = []
    for seed in range(200):
        draws = np.random.default_rng(seed).random(2000)
        found = ratio_of_ratios(history, draws < np.where(history.sides[0], 0.2, 0.4), draws < 0.3)
        covered.append(found.low <= 0.5 <= found.high)
    assert 0.92 <= fmean(covered) <= 0.99


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda table: table.head(60), [], "too few rows"),
        (lambda table: table.with_columns(promoted=pl.lit("No")), [], "needs both kinds"),
        (lambda table: table.with_columns(sex=pl.lit("Male")), [], "only one group"),
        (lambda table: pl.concat([table.filter(sex="Male"), table.filter(sex="Female").head(6)]), [], "too few people"),
        (lambda table: table.select("sex", "promoted", "relationship"), [], "no column left"),
        (lambda table: table, ["--criterion", "relationship"], "no neutral criterion"),
        (lambda table: table, ["--criterion", "sex"], "cannot be a --criterion"),
        (lambda table: table, ["--keep", "sex"], "may not read it"),
        (lambda table: table, ["--remedy", "relabel"], "--criterion"),
        (lambda table: table, ["--remedy", "rebalance"], "--text"),
        (lambda table: table, ["--target", "80"], "--target"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(change, flags, message, tmp_path):
    change(promotions(600)).write_csv("table.csv")
    ran = run_cli("fix", "retrain", "table.csv", *FLAGS, *flags, "--out", "run")
    assert (ran.code, message in ran.err) == (2, True), ran.err
    assert not (tmp_path / "run").exists()


def test_the_input_is_never_overwritten(tmp_path):
    promotions(300).write_csv("training.csv")
    written = (tmp_path / "training.csv").read_bytes()
    ran = run_cli("fix", "retrain", "training.csv", *FLAGS, "--out", ".")
    assert (ran.code, "which it reads" in ran.err) == (2, True)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("training.csv", written)]


def test_no_model_reads_race_unless_it_is_kept():
    table = promotions(600).with_columns(RaceEthnicity=pl.Series(["White", "Asian", "Black"] * 200))
    assert "RaceEthnicity" not in retrain(table).provenance["columns"]
    assert "RaceEthnicity" in retrain(table, keep="RaceEthnicity").provenance["columns"]


def test_a_model_saved_in_format_1_loads_and_decides_as_it_did():
    shutil.unpack_archive(Path(__file__).parents[2] / "stored" / "format-1.zip")
    folder = Path("stored/fix-retrain")
    model = skops.io.load(folder / "model.skops", trusted=evenhand.Result.load(folder).provenance["trusted_types"])
    rows = pl.read_csv(folder / "training.csv")
    assert model.predict(rows).tolist() == rows["decision_after"].to_list()


def test_a_gap_whose_value_lies_inside_the_margin_gets_one_statement():
    cells = [("Female", "Yes", 850), ("Female", "No", 1150), ("Male", "Yes", 1000), ("Male", "No", 1000)]
    rows = [(sex, promoted, int(promoted == "Yes")) for sex, promoted, count in cells for _ in range(count)]
    result = retrain(pl.DataFrame(rows, ["sex", "promoted", "rating"], orient="row"))
    assert (result.verdict, ratio(result, "after").value) == ("gap", pytest.approx(0.85, abs=0.005))
    assert result.findings[0].startswith("The fix changed nothing that matters: ")
    assert result.findings[0].endswith("That is a gap: more than chance explains.")
    assert not any(words in str(result) for words in ("margin", "no gap", "small"))


def test_a_fair_model_of_people_with_several_rows_is_cleared():
    table = promotions(12_000, penalty=0).select("EmployeeID", "sex", "performance", "promoted")
    assert retrain(pl.concat([table] * 2), share=0.6).verdict == "no_gap"
