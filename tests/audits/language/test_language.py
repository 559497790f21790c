import numpy as np
import polars as pl
import pytest
from conftest import run_cli

import evenhand
from evenhand.audits.language import measure, shards
from evenhand.text.lexicons import WATCHLIST
from simulated.reviewers import COLUMNS, corpus, flagged

PLANT = {"unflappable": (0.04, 0.02), "decisive": (0.01, 0.03)}


@pytest.fixture(scope="module")
def reviews():
    return corpus(0, people=600, plant=PLANT)


@pytest.fixture(scope="module")
def result(reviews):
    return evenhand.language(reviews, **COLUMNS)


def everything_written(folder):
    return "".join(path.read_text(encoding="utf-8") for path in folder.iterdir())


def with_ending(reviews, ending):
    return reviews.with_columns(text=pl.col("text") + ending.fill_null(""))


def test_planted_words_and_their_theme_are_found(result):
    word, watched = result.get("term_ratio", term="unflappable"), result.get("term_ratio", term="decisive")
    assert word.verdict == watched.verdict == result.get("theme_ratio", theme="agentic").verdict == "gap"
    assert word.low < 2 < word.high and watched.low < 1 / 3 < watched.high
    assert word.where == {"term": "unflappable"} and word.n == 600
    assert result.get("theme_rate", gender="male", theme="agentic").value == pytest.approx(30, rel=0.15)
    assert result.findings[0].startswith("Agentic words are used less often for women")


@pytest.mark.parametrize("women", [0.5, 0.1])
def test_with_nothing_planted_few_runs_flag_a_word(women):
    fair = {"helpful": (0.02, 0.02), "decisive": (0.002, 0.002)}
    runs = [evenhand.language(corpus(seed, women=women, plant=fair), **COLUMNS) for seed in range(25)]
    assert sum(bool(flagged(run)) for run in runs) <= 3
    assert sum(run.verdict == "gap" for run in runs) <= 3
    assert min(run.provenance["terms_tested"] for run in runs) > 10


def test_strata_and_people_are_what_keep_those_runs_clean():
    assert flagged(evenhand.language(corpus(0), person="id"))
    repeated = pl.concat([corpus(0, reviews=1)] * 8)
    assert not flagged(evenhand.language(repeated, **COLUMNS))
    assert not flagged(evenhand.language(repeated.drop("id"), within=COLUMNS["within"]))
    reworded = with_ending(repeated.drop("id"), pl.format(" {}", pl.int_range(pl.len())))
    unnamed = evenhand.language(reworded, within=COLUMNS["within"])
    assert flagged(unnamed) and any("assumed to be about a different person" in text for text in unnamed.findings)


def test_longer_reviews_are_not_a_gap_in_wording():
    result = evenhand.language(corpus(1, longer_for_women=2, plant={"helpful": (0.03, 0.03)}), **COLUMNS)
    assert not flagged(result) and result.get("theme_ratio", theme="communal").verdict != "gap"
    assert result.get("length_ratio").low < 2 < result.get("length_ratio").high


def test_a_skewed_word_outside_every_theme_sets_the_headline():
    result = evenhand.language(corpus(2, plant={"unflappable": (0.06, 0.02), "helpful": (0.2, 0.2)}), **COLUMNS)
    assert result.verdict == "gap" and result.get("clearest_term_ratio").where == {"term": "unflappable"}


def test_a_corpus_in_many_shards_gives_nearly_the_same_result(reviews, result, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 60_000)
    monkeypatch.setattr(shards, "_HELD_BYTES", 20_000)
    monkeypatch.setattr(shards, "SAMPLE_BYTES", 50_000)
    monkeypatch.setattr("evenhand.tables.reading.BATCH_ROWS", 200)
    split = evenhand.language(reviews.sample(fraction=1, shuffle=True, seed=0), **COLUMNS)
    ours, whole = (each.get("term_ratio", term="unflappable") for each in (split, result))
    assert (ours.n, ours.low, ours.high) == pytest.approx((whole.n, whole.low, whole.high), rel=0.05)
    assert split.get("theme_rate", gender="male", theme="agentic").value == pytest.approx(
        result.get("theme_rate", gender="male", theme="agentic").value
    )


def test_pronouns_nouns_and_names_are_no_findings_but_do_leak():
    female = pl.col("gender") == "F"
    marks = pl.when(female).then(pl.lit(" Ms. Zzyzwick, a woman, says Grace is her chairwoman. priya agrees."))
    men = pl.lit(" Mr. Quorble, a man, says Will is his chairman. david agrees.")
    reviews = with_ending(corpus(3).with_columns(dept=0, rating=0), marks.otherwise(men))
    result = evenhand.language(reviews, person="id")
    words = {word for term in result.find("term_ratio") for word in term.where["term"].split()}
    assert "says" in words
    assert not words & {"ms", "mr", "zzyzwick", "quorble", "woman", "grace", "will", "her", "his", "priya", "chairman"}
    assert result.get("leakage_auc", stage="before").value > 0.99
    assert result.get("leakage_auc", stage="after").value < 0.9


def test_leakage_finds_a_proxy_and_does_not_learn_people_by_heart():
    reviews = corpus(4, reviews=5)
    dealt = reviews.with_columns(
        gender=pl.when(pl.col("id").cast(int) % 2 == 0).then(pl.lit("F")).otherwise(pl.lit("M"))
    )
    assert evenhand.language(dealt, person="id").get("leakage_auc", stage="after").low <= 0.5
    assert evenhand.language(dealt.drop("id")).get("leakage_auc", stage="after").low > 0.55
    result = evenhand.language(
        with_ending(dealt, pl.when(pl.col("id").cast(int) % 4 == 0).then(pl.lit(" Plays netball."))), person="id"
    )
    assert result.get("leakage_auc", stage="after").value > 0.6
    assert result.get("proxy_ratio", term="netball").low > 5
    assert any("proxies are" in text and "“netball”" in text for text in result.findings)


def test_the_watchlist_is_always_reported_and_can_be_changed(reviews, result):
    assert all(result.find("term_ratio", term=word) for word in WATCHLIST)
    assert result.get("term_ratio", term="visionary").value is None
    own = evenhand.language(reviews, watchlist="Unflappable, rock star", **COLUMNS)
    assert own.find("term_ratio", term="rock star") and not own.find("term_ratio", term="visionary")
    assert own.get("term_ratio", term="unflappable").verdict == "gap"


def test_negated_uses_have_their_own_estimate():
    reviews = corpus(5, plant={"not confident": (0.03, 0.01), "very confident": (0.03, 0.03)})
    result = evenhand.language(reviews, **COLUMNS)
    assert result.get("negated_theme_ratio", theme="agentic").low > 1.5
    assert result.get("theme_ratio", theme="agentic").verdict != "gap"


def test_nothing_said_of_a_few_people_is_written_out(reviews, tmp_path):
    few = pl.col("id").cast(int) < 4
    secret = with_ending(reviews, pl.when(few).then(pl.lit(" Chemotherapy visionary. " * 30)))
    secret = secret.with_columns(gender=pl.when(few).then(pl.lit("Nonbinary")).otherwise("gender"))
    result = evenhand.language(
        pl.concat([secret, secret.with_columns(gender=reviews["gender"])]), out=tmp_path, **COLUMNS
    )
    written = everything_written(tmp_path)
    assert "hemotherapy" not in written and reviews["text"][50][:40] not in written
    assert result.get("term_ratio", term="visionary").value is None
    assert not result.find("theme_rate", gender="nonbinary")


def test_excerpts_come_on_request_with_names_masked(reviews, tmp_path):
    named = reviews.with_columns(text="Priya <b>" + pl.col("text"))
    evenhand.language(named, excerpts=2, out=tmp_path, **COLUMNS)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "[NAME] &lt;b&gt;" in page and "Priya" not in page


def test_any_group_column_and_intersections():
    reviews = corpus(6, people=900, plant={"helpful": (0.02, 0.02)})
    site = pl.Series(np.array(["North", "South", "West"])[reviews["id"].cast(int).to_numpy() % 3])
    both = (pl.col("site") == "South") & (pl.col("gender") == "F")
    reviews = with_ending(reviews.with_columns(site=site), pl.when(both).then(pl.lit(" Warm.")))
    result = evenhand.language(reviews, group=["site", "gender"], reference="North", **COLUMNS)
    assert result.get("theme_ratio", theme="communal", site="South", gender="female").low > 2
    assert result.get("theme_ratio", theme="communal", site="South", gender="male").verdict != "gap"
    warm = result.get("term_ratio", term="warm", site="South")
    assert warm.verdict == "gap" and warm.where["reference"] == "North"


@pytest.mark.parametrize(
    ("common", "word"),
    [(" Die Arbeit ist sehr gut und pünktlich.", "fleißig"), ("工作表现很好，团队合作顺利。" * 3, "细心")],
)
def test_other_languages_get_discovery_and_a_message(common, word):
    reviews = with_ending(corpus(7, plant={word: (0.05, 0.02)}), pl.lit(common))
    result = evenhand.language(reviews, **COLUMNS)
    assert word in flagged(result) and not result.find("theme_ratio")
    assert any("not English" in text for text in result.findings)
    own = evenhand.language(reviews, lexicon={"diligence": [word]}, **COLUMNS)
    assert own.get("theme_ratio", theme="diligence").verdict == "gap"


def test_foreign_reviews_do_not_dilute_one_group_s_themes():
    reviews = corpus(8, people=600, plant={"helpful": (0.05, 0.05)})
    abroad = (pl.col("gender") == "F") & (pl.col("id").cast(int) % 2 == 0)
    mixed = reviews.with_columns(text=pl.when(abroad).then(pl.lit("Die Arbeit ist sehr gut. " * 6)).otherwise("text"))
    ratio = evenhand.language(mixed, **COLUMNS).get("theme_ratio", theme="communal")
    assert ratio.low < 1 < ratio.high


def test_groups_that_never_share_a_stratum_are_not_cleared(reviews):
    result = evenhand.language(reviews.with_columns(dept="gender"), **COLUMNS)
    assert result.verdict == "not_measurable"


def test_the_command_line_with_a_lexicon_file(reviews, tmp_path):
    reviews.with_columns(text=pl.when(pl.col("id") != "00000").then("text")).write_csv(tmp_path / "reviews.csv")
    (tmp_path / "words.csv").write_text("Theme,Word\ncalm,unflappable\ncalm,steady hand\n")
    ran = run_cli(
        "language", tmp_path / "reviews.csv", "--text", "Text", "--group", "Gender", "--person", "ID",
        "--within", "dept", "--within", "rating", "--lexicon", tmp_path / "words.csv", "--json", "--fail-on", "gap",
    )  # fmt: skip
    calm = next(estimate for estimate in ran.json["estimates"] if estimate["metric"] == "theme_ratio")
    assert ran.code == 1 and calm["where"] == {"theme": "calm"} and calm["low"] < 2 < calm["high"]
    assert calm["n"] == 599 and calm["missing"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "comment"}, "no column 'comment'"),
        ({"text": "rating"}, "holds no text"),
        ({"within": "gender"}, "named twice"),
        ({"group": "everyone"}, "needs two groups"),
        ({"reference": "robots"}, "must name one group"),
        ({"lexicon": {"calm": ["calm*"]}}, "List each form"),
        ({"min_cell": 1}, "2 or more"),
    ],
)
def test_bad_input_is_named(reviews, options, message):
    with pytest.raises(evenhand.InputError, match=message):
        evenhand.language(reviews.with_columns(everyone=pl.lit("staff")), **options)


def test_an_identifier_that_repeats_is_taken_as_the_person(reviews, result):
    found = evenhand.language(reviews.rename({"id": "Employee ID"}), within=COLUMNS["within"])
    assert found.estimates == result.estimates
    assert any("share their Employee ID" in finding for finding in found.findings)


@pytest.mark.parametrize("reference", ["F", "women", "Gender=female"])
def test_the_reference_may_be_named_in_any_of_its_spellings(reviews, result, reference):
    flipped = evenhand.language(reviews, reference=reference, **COLUMNS).get("theme_ratio", theme="agentic")
    assert flipped.where == {"gender": "male", "reference": "female", "theme": "agentic"}
    assert flipped.value == pytest.approx(1 / result.get("theme_ratio", theme="agentic").value)


def test_the_lexicon_is_read_in_the_encoding_given(tmp_path):
    (tmp_path / "words.csv").write_text("theme,word\nsoin,appliquée\n", encoding="cp1252")
    reviews = corpus(9, plant={"appliquée": (0.04, 0.02)})
    (tmp_path / "reviews.csv").write_text(reviews.write_csv(), encoding="cp1252")
    result = evenhand.language(tmp_path / "reviews.csv", lexicon=tmp_path / "words.csv", encoding="cp1252", **COLUMNS)
    assert result.get("theme_ratio", theme="soin").low < 2 < result.get("theme_ratio", theme="soin").high


def test_with_no_theme_an_all_clear_needs_every_tested_term_and_not_only_those_reported(monkeypatch):
    rng, people = np.random.default_rng(0), 2000
    texts = [" ".join(rng.choice(["bath", "doth", "futh"], 60)) for _ in range(people // 2)]
    frame = pl.DataFrame({"gender": ["F"] * len(texts) + ["M"] * len(texts), "text": texts * 2})
    assert evenhand.language(frame).verdict == "no_gap"
    monkeypatch.setattr(measure, "MOST_TERMS_REPORTED", 3)
    rare = with_ending(frame, pl.when(pl.int_range(people) % 40 == 0).then(pl.lit(". zoth")))
    result = evenhand.language(rare)
    assert result.provenance["terms_tested"] > 3
    assert result.verdict == "inconclusive" and result.get("clearest_term_ratio").where == {"term": "zoth"}


def test_each_estimate_has_its_own_key_and_the_picked_one_is_told_once():
    reviews = corpus(2, plant={"unflappable": (0.06, 0.02), "helpful": (0.2, 0.2)})
    result = evenhand.language(reviews, group=["gender", "dept"], person="id", within="rating")
    assert len({estimate.key for estimate in result.estimates}) == len(result.estimates)
    picked = result.get("clearest_term_ratio")
    assert picked.picked and picked.comparisons == result.provenance["terms_tested"]
    assert sum(picked.key in {each.key for each in found.about} for found in result.annotated_findings) == 1


def test_an_example_can_be_run_again_into_a_folder_of_its_own_name():
    assert [run_cli("language", "--example", "human", "--out", "human").code for _ in range(2)] == [0, 0]
