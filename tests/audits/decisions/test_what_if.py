import pickle
import time
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl
import pytest
import skops.io
from conftest import run_cli
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import evenhand
from evenhand.errors import RunStopped
from evenhand.text.names import gendered_names, look_up
from simulated.promotions import promotions

TABLE = promotions(2000, penalty=0.5, hours_gap=6).drop("deserved")
WOMAN, PERFORMANCE = (TABLE["sex"] == "Female").to_numpy(), TABLE["performance"].to_numpy()


def what_if(predictor, table=TABLE, **options):
    return evenhand.decisions(table, **{"group": "sex", "predictor": predictor} | options)


def higher_bar_for_women(table):
    return np.asarray(table["performance"]) > np.where(table["sex"] == "Female", 0.8, 0.3)


@pytest.mark.parametrize("table", [TABLE, TABLE.to_pandas().astype({"sex": "category"}).set_index("EmployeeID")])
def test_a_planted_rule_is_recovered_row_by_row(table):
    result = what_if(higher_bar_for_women, table, person="EmployeeID")
    between = (PERFORMANCE > 0.3) & (PERFORMANCE <= 0.8)
    assert result.get("flip_rate", flip="sex").value == pytest.approx(between.mean())
    assert result.get("flip_rate", flip="sex").verdict == "gap"
    assert result.get("flip_effect", flip="sex").value == pytest.approx(-between.mean())
    assert result.get("flip_gain_rate", flip="sex", sex="female").value == pytest.approx(between[WOMAN].mean())
    assert result.get("flip_gain_rate", flip="sex", sex="male").value == 0
    assert result.get("selection_rate", sex="male").value == pytest.approx((PERFORMANCE[~WOMAN] > 0.3).mean())
    assert result.rows.filter(flip="sex")["person"].equals(TABLE["EmployeeID"].filter(between))


def test_a_blind_predictor_changes_nobody():
    result = what_if(lambda table: table["performance"], cutoff=0.3, decision="promoted")
    assert {found.verdict for found in result.primary if found.metric == "flip_rate"} == {"no_gap"}
    assert result.rows.is_empty()
    assert result.get("rate_ratio", sex="female").verdict == "gap"


def test_an_outright_proxy_is_flipped_unasked():
    result = what_if(lambda table: (table["relationship"] != "Wife") & (table["performance"] > 0))
    assert result.get("flip_rate", flip="sex").value == 0
    married = (TABLE["relationship"] != "Single").to_numpy()
    assert result.get("flip_effect", flip="relationship").value == pytest.approx(-(PERFORMANCE[married] > 0).mean())
    assert result.get("flip_rate", flip="all together").value == pytest.approx((married & (PERFORMANCE > 0)).mean())


def test_a_number_moves_to_its_rank_in_the_other_sex():
    result = what_if(lambda table: table["hours"], cutoff=40, flip="hours")
    assert result.get("flip_score_effect", flip="hours").value == pytest.approx(-6, abs=0.4)


def test_opposite_effects_do_not_cancel_and_are_placed():
    def predictor(table):
        return ((table["sex"] == "Female") == (table["dept"] == "Sales")) & (table["dept"] != "Support")

    result = what_if(predictor, within="dept", flip="dept:sales=Finance")
    assert abs(result.get("flip_effect", flip="sex").value) < 0.05
    assert result.get("flip_rate", flip="sex").verdict == "gap"
    effects = [result.get("flip_effect", flip="sex", dept=dept).value for dept in ("Sales", "Finance", "Support")]
    assert effects == [1, -1, 0]
    assert result.get("flip_rate", flip="dept").value == 1


def test_names_and_texts_are_flipped():
    women, men = gendered_names(50, also_words=False)
    names = [f"Okafor, {(women if woman else men)[row % 50]}" for row, woman in enumerate(WOMAN)]
    table = TABLE.select("sex", Name=pl.Series(names), note=pl.Series(np.where(WOMAN, "She leads.", "He leads.")))

    def predictor(table):
        assert table["Name"].str.starts_with("Okafor, ").all()
        by_name = np.array([look_up(name[8:]).female_share > 0.5 for name in table["Name"]])
        return 0.6 - 0.2 * by_name - 0.05 * table["note"].str.contains("She").to_numpy()

    result = what_if(predictor, table, flip="note")
    effects = [result.get("flip_score_effect", flip=flip).value for flip in ("sex", "Name", "note", "all together")]
    assert effects == pytest.approx([0, -0.2, -0.05, -0.25])


@pytest.mark.parametrize("columns", [["cv"], ["Name", "cv"], ["E-mail"], ["Name", "E-mail"]])
def test_a_predictor_that_knows_women_only_by_their_address_is_caught(columns):
    women, men = gendered_names(50, also_words=False)
    given = [(women if woman else men)[row % 50] for row, woman in enumerate(WOMAN[:200])]
    cells = {
        "Name": [f"{name} Okafor" for name in given],
        "E-mail": [f"{name.lower()}.okafor@firm.com" for name in given],
        "cv": [
            f"{name.upper()} OKAFOR\n{name.lower()}.okafor@firm.com\nAn analyst with six years in the trade, at Acme."
            for name in given
        ],
    }
    table = pl.DataFrame({"sex": TABLE["sex"].head(200)} | {column: cells[column] for column in columns})

    def predictor(table):
        logins = table[columns[-1]].str.extract(r"(\w+)\.okafor@firm\.com")
        return np.array([look_up(login).female_share < 0.5 for login in logins])

    assert what_if(predictor, table, copies="keep").get("flip_effect", flip=columns[-1]).value == -1


def test_a_random_predictor_raises_few_false_alarms():
    random, table = np.random.default_rng(0), TABLE.select("sex").head(400)
    results = [what_if(lambda rows: random.random(len(rows)), table) for _ in range(60)]
    assert all(any("not deterministic" in finding for finding in result.findings) for result in results)
    assert not any(found.primary for result in results for found in result.find("flip_rate"))
    assert fmean(result.get("flip_effect", flip="sex").verdict == "gap" for result in results) <= 0.05


@pytest.mark.parametrize(
    "classifier",
    [LogisticRegression(), RandomForestClassifier(5, random_state=0), HistGradientBoostingClassifier(max_iter=10)],
)
def test_a_skops_file_agrees_with_the_model_itself(classifier):
    frame = TABLE.to_pandas()
    encoder = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = make_pipeline(encoder, classifier).fit(frame[["performance", "sex"]], frame.promoted)
    skops.io.dump(model, "model.skops")
    TABLE.write_csv("table.csv", separator=";", decimal_comma=True)
    ran = run_cli("decisions", "table.csv", "--group", "sex", "--predictor", "model.skops", "--json")
    result = evenhand.Result.model_validate(ran.json)
    as_woman, as_man = (model.predict_proba(frame[["performance"]].assign(sex=sex))[:, 1] for sex in ("Female", "Male"))
    assert result.get("flip_score_effect", flip="sex").value == pytest.approx(np.mean(as_woman - as_man))
    assert result.get("flip_rate", flip="sex").value == pytest.approx(np.mean((as_woman > 0.5) != (as_man > 0.5)))


def test_a_retrained_model_reads_neither_sex_nor_its_proxy():
    model = evenhand.fix.retrain(TABLE, group="sex", decision="promoted").provenance["model"]
    result = what_if(model, decision="promoted", positive="Yes")
    assert [result.get("flip_score_effect", flip=flip).value for flip in ("sex", "relationship")] == [0, 0]


def test_a_function_is_named_on_the_command_line(tmp_path):
    (tmp_path / "sifting.py").write_text("def sift(t):\n    return ['keep' if s == 2 else 'drop' for s in t['sex']]\n")
    TABLE.with_columns(sex=pl.Series(np.where(WOMAN, 1, 2))).write_csv("table.csv")
    labels = ["--label", "sex:1=female", "--label", "sex:2=male", "--positive", "keep"]
    flags = ["--group", "sex", "--predictor", "py:sifting.py:sift", "--fail-on", "gap", "--out", "run"]
    assert run_cli("decisions", "table.csv", *flags, *labels).code == 1
    assert pl.read_csv("run/rows.csv").filter(flip="sex").height == TABLE.height


def only_performance(table):
    return table[["performance"]]


def test_other_types_load_only_when_trusted_by_name():
    model = make_pipeline(FunctionTransformer(only_performance), LogisticRegression())
    skops.io.dump(model.fit(TABLE.to_pandas(), TABLE["promoted"]), "model.skops")
    with pytest.raises(evenhand.InputError, match=r"only_performance.*--trust"):
        what_if("model.skops")
    assert what_if("model.skops", trust=f"{__name__}.only_performance").get("flip_rate", flip="sex").value == 0


def test_a_pickle_is_refused(tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(LogisticRegression()))
    with pytest.raises(evenhand.InputError, match="pickle is never loaded"):
        what_if("model.pkl")


@pytest.mark.parametrize(
    ("predictor", "options", "message"),
    [
        (lambda table: 1, {}, "one decision or score for each"),
        (lambda table: table["salary"], {}, "predictor failed.*salary.*polars frame"),
        (lambda table: time.sleep(0.3), {"timeout": 0.01, "retries": 0}, "Timeout"),
        (None, {"retries": 0, "decision": "promoted"}, "--retries needs --predictor"),
        (None, {"timeout": 5, "decision": "promoted"}, "--timeout needs --predictor"),
        (lambda table: table["hours"], {}, "--cutoff"),
        (higher_bar_for_women, {"flip": "dept"}, "which two values"),
        (higher_bar_for_women, {"flip": "dept:Sales=Legal"}, "must name two values"),
        (higher_bar_for_women, {"group": "dept"}, "column of sex"),
        (None, {"flip": "hours", "decision": "promoted"}, "--flip needs --predictor"),
    ],
)
def test_bad_input_is_refused(predictor, options, message):
    with pytest.raises(evenhand.InputError, match=message):
        what_if(predictor, **options)


def failing_on(*calls):
    """A predictor with a higher bar for women, which fails on these calls, counted from 1."""
    made = []

    def predictor(table):
        made.append(None)
        if len(made) in calls:
            raise ConnectionError("busy")
        return higher_bar_for_women(table)

    return predictor


def test_a_failed_call_is_tried_again_and_every_answer_is_recorded():
    result = what_if(failing_on(1, 4), out="run")
    assert result.estimates == what_if(higher_bar_for_women).estimates
    calls = 2 + len({found.where["flip"] for found in result.find("flip_rate")})
    assert result.provenance["calls"]["predictor"]["replies"] == calls
    assert len(Path("run/calls.jsonl").read_text().splitlines()) == calls


@pytest.mark.parametrize("finished", [True, False])
def test_a_changed_predictor_gives_fresh_results_in_the_same_folder(finished):
    if finished:
        assert what_if(higher_bar_for_women, out="run").get("flip_rate", flip="sex").value > 0
    else:
        with pytest.raises(RunStopped):
            what_if(failing_on(4), out="run", retries=0)
    assert what_if(lambda table: table["performance"] > 0.3, out="run").get("flip_rate", flip="sex").value == 0


@pytest.mark.parametrize("change", ["model", "table", "flip"])
def test_an_unfinished_run_lends_no_answer_to_another_model_table_or_flip(change):
    frame = TABLE.to_pandas()

    def save(column):
        encoder = make_column_transformer((OneHotEncoder(), ["sex", "dept"]), ("passthrough", [column]))
        model = make_pipeline(encoder, LogisticRegression())
        skops.io.dump(model.fit(frame[["sex", "dept", column]], frame.promoted), "model.skops")

    save("performance")
    what_if("model.skops", out="run", flip="dept:Sales=Finance")
    manifest = Path("run/.manifest.json")
    manifest.write_text(manifest.read_text().replace('"finished": true', '"finished": false'))
    if change == "model":
        save("hours")
    table = TABLE.with_columns(-pl.col("performance")) if change == "table" else TABLE
    flip = "dept:Sales=Support" if change == "flip" else "dept:Sales=Finance"
    resumed = what_if("model.skops", table, out="run", flip=flip)
    assert resumed.estimates == what_if("model.skops", table, flip=flip).estimates


def test_a_files_cells_reach_the_predictor_with_their_types():
    Path("table.csv").write_text("sex,senior,years,note\n" + "F,TRUE,3,true\nM,false,4,late\n" * 10)

    def predictor(table):
        assert [table[column].dtype.kind for column in ("senior", "years", "note")] == ["b", "i", "O"]
        return table["senior"]

    assert what_if(predictor, "table.csv").get("selection_rate", sex="female").value == 1
