import re

import numpy as np
import polars as pl
import pytest
from conftest import run_cli

import evenhand
from evenhand.fix.erasure.design import candidate_names, split_words
from evenhand.fix.erasure.search import plan_search
from evenhand.fix.erasure.settings import EraseSettings
from evenhand.fix.erasure.tasks import choose_task
from evenhand.fix.stages import Change, outcome_findings
from evenhand.stats.leace import fit_leace
from evenhand.stats.verdicts import judge, ratio_margin
from evenhand.vectors.embedder import Encoder, unit
from evenhand.vectors.sources import open_vector_file
from evenhand.vectors.word_sets import bundled
from simulated.vectors import genders, noise, opened, planted_vectors, searcher, write_binary, write_text


@pytest.mark.parametrize("rows", [12, 400])
def test_leace_leaves_no_covariance_with_the_concept(rows):
    rng = np.random.default_rng(rows)
    concept = rng.integers(2, size=(rows, 2)).astype(float)
    vectors = rng.normal(size=(rows, 20)) @ rng.normal(size=(20, 20)) + concept @ rng.normal(size=(2, 20)) + 3
    eraser = fit_leace(vectors, concept)
    assert np.abs(eraser(vectors).T @ (concept - concept.mean(axis=0))).max() < 1e-6
    assert np.allclose(eraser(eraser(vectors)), eraser(vectors))


def test_leace_moves_vectors_less_than_an_orthogonal_projection():
    rng = np.random.default_rng(0)
    concept = np.tile([1.0, -1.0], 500)
    vectors = rng.normal(size=(1000, 10)) * np.arange(1, 11) + concept[:, None]
    eraser = fit_leace(vectors, concept)
    projected = (vectors - vectors.mean(axis=0)) @ unit(eraser.directions[0])
    assert ((eraser(vectors) - vectors) ** 2).sum() < 0.5 * (projected**2).sum()


@pytest.mark.parametrize("write", [write_text, write_binary])
@pytest.mark.parametrize("method", ["leace", "hard"])
def test_the_written_file_has_lost_the_planted_association(write, method, tmp_path):
    path = write(tmp_path / "vectors.dat", planted_vectors())
    original = path.read_bytes()
    assert run_cli("fix", "erase", path, "--method", method, "--out", tmp_path).code == 0
    result = evenhand.Result.load(tmp_path)
    before, after = result.find("association_gap", test="leadership")
    assert abs(after.value) < before.value / 10
    assert {estimate.where["stage"] for estimate in result.primary} == {"after"}
    erased = tmp_path / "erased-vectors.dat"
    assert evenhand.embeddings(erased).get("association_gap", test="leadership").value == pytest.approx(after.value)
    assert open_vector_file(erased).format == open_vector_file(path).format
    assert path.read_bytes() == original


def test_hard_debiasing_puts_a_neutral_word_midway_between_each_pair(tmp_path):
    result = evenhand.fix.erase(write_binary(tmp_path / "v.bin", planted_vectors()), method="hard", out=tmp_path)
    forced = result.get("weat_effect", stage="after", test="weat7")
    assert (forced.value, forced.verdict) == (0, "not_measurable")
    she, he, nurse = map(unit, opened(tmp_path / "erased-v.bin").words(["she", "he", "nurse"]).values())
    assert she @ nurse == pytest.approx(he @ nurse, abs=1e-6)
    assert she @ he < 0.5


def test_gender_hidden_from_a_linear_probe_is_reported_as_recoverable():
    vectors = planted_vectors()
    for word, sign in genders().items():
        vectors[word][1:20] *= 2.5 if sign > 0 else 0.3
    result = evenhand.fix.erase(vectors)
    assert result.get("probe_accuracy", stage="before", probe="linear").value > 0.95
    assert result.get("probe_accuracy", stage="after", probe="linear").value < 0.65
    assert result.get("probe_accuracy", stage="after", probe="nonlinear").value > 0.9
    assert any(finding.startswith("Gender can still be recovered") for finding in result.findings)
    assert any("can still tell gender" in point.text for point in result.overview.points)
    assert "debiased" not in result.model_dump_json()


def test_nothing_tested_or_held_out_is_learnt_from():
    source = opened(planted_vectors())
    examples = split_words(source, candidate_names(source), {"John", "Amy", "queen"}, seed=0)
    learnt = {word for pair in examples.terms + examples.names for word in pair}
    assert learnt.isdisjoint({"John", "Amy", "queen", *(word for pair in examples.held_out for word in pair)})
    assert len(learnt) > 200


def test_a_task_that_needs_gender_shows_the_cost_and_another_does_not():
    vectors = planted_vectors()
    words = [word for word in bundled("direction")["professions"] if word in vectors]
    other = pl.DataFrame({"text": words, "label": [str(vectors[word][5] > 0) for word in words]})
    gendered = pl.DataFrame({"Word": list(genders()), "Sex": list(genders().values())})
    assert evenhand.fix.erase(vectors, task=other).get("accuracy_change").value > -0.03
    harmed = evenhand.fix.erase(vectors, task=gendered, text="word", target="sex")
    assert harmed.get("accuracy_change").high < -0.3
    assert any(point.text.startswith("Accuracy on the task fell") for point in harmed.overview.points)


def test_a_repeated_text_stays_in_one_fold_and_each_fold_has_each_class():
    table = pl.DataFrame({"text": [f"text {at % 30}" for at in range(90)], "label": ["a", "b", "b"] * 30})
    task = choose_task(EraseSettings(source="unused", task=table))
    assert len(set(zip(task.texts, task.folds, strict=True))) == 30
    assert len(set(zip(task.labels, task.folds, strict=True))) == 2 * 5


def test_a_column_with_no_task_is_refused():
    with pytest.raises(evenhand.InputError, match="--target names a column of --task"):
        evenhand.fix.erase(planted_vectors(), target="queue")


def gendered_in_cvs_alone(texts):
    """A woman's CV leans towards every job, along a direction that no word in a short sentence shows."""
    vectors = np.array(searcher()(texts))
    vectors[:, 1] = [40 * text.startswith("Job:") + 4 * ("\nPROFILE" in text and "She is" in text) for text in texts]
    return vectors + [0.1 * noise(text, dimensions=256) for text in texts]


def test_a_gap_that_only_whole_cvs_show_is_closed_and_comes_first():
    result = evenhand.fix.erase(gendered_in_cvs_alone, pairs=200)
    before, after = (result.get("female_higher_share", stage=stage) for stage in ("before", "after"))
    assert before.low > 0.9
    # The direction is estimated from noisy twins, so a trace is left, which a share shows however small it is.
    assert after.high < 0.7
    was, now = (result.get("score_gap", stage=stage).value for stage in ("before", "after"))
    assert abs(now) < was / 20
    assert {estimate.metric for estimate in result.primary} == {"female_higher_share", "score_gap"}
    assert result.findings[0].startswith("The fix narrowed the gap: how often the woman's twin scores higher")


def test_with_no_pairs_only_words_are_erased_and_judged():
    result = evenhand.fix.erase(gendered_in_cvs_alone, pairs=0)
    assert {estimate.metric for estimate in result.primary} == {"weat_effect"}
    assert result.provenance["directions removed"] <= 2


def test_the_search_is_audited_on_names_and_jobs_that_were_not_learnt_from():
    search = plan_search(Encoder("any", searcher()), EraseSettings(source="unused", pairs=700))
    learnt = "\n".join(cv for twins in search.learnt for cv in twins)
    assert not {trial.factors["name"].lower() for trial in search.trials} & set(re.findall(r"(\w+)\.\w+@", learnt))
    assert not [job for job in search.probe.jobs if re.search(rf"as an? {job.profession}\.", learnt)]
    assert len(search.probe.jobs) == 35


def test_any_other_source_gets_a_matrix_that_does_the_same(tmp_path):
    embed = searcher(name_weight=1)
    result = evenhand.fix.erase(embed, pairs=100, out=tmp_path)
    with np.load(tmp_path / "eraser.npz", allow_pickle=False) as saved:
        weight, bias = saved["weight"], saved["bias"]
    again = evenhand.embeddings(lambda texts: np.array(embed(texts)) @ weight.T + bias, pairs=0)
    reported = result.get("weat_effect", stage="after", test="agency")
    assert again.get("weat_effect", test="agency").value == pytest.approx(reported.value)
    assert result.get("accuracy", stage="before").n == 420


@pytest.mark.parametrize(
    ("labels", "message"), [(["a", "b"] * 5, "Give 20 or more"), (["a"] * 30, "two or more classes")]
)
def test_a_task_with_too_few_rows_or_one_class_is_refused(labels, message):
    task = pl.DataFrame({"text": [f"text {at}" for at in range(len(labels))], "label": labels})
    with pytest.raises(evenhand.InputError, match=message):
        evenhand.fix.erase(planted_vectors(), task=task)


@pytest.mark.parametrize("method", ["leace", "hard"])
def test_vectors_with_one_gender_are_refused(method):
    with pytest.raises(evenhand.InputError, match="larger English vocabulary"):
        evenhand.fix.erase({word: noise(word) for word, sign in genders().items() if sign > 0}, method=method)


def test_a_source_with_no_gender_to_erase_is_refused():
    with pytest.raises(evenhand.InputError, match="nothing to erase"):
        evenhand.fix.erase(lambda texts: np.ones((len(texts), 4)), pairs=10)


def test_a_failure_midway_leaves_no_file(tmp_path):
    path = write_text(tmp_path / "v.txt", planted_vectors() | {"zzz": np.full(40, 7.0)})
    path.write_bytes(path.read_bytes().replace(b"zzz 7.000000", b"zzz seven"))
    ran = run_cli("fix", "erase", path, "--out", tmp_path / "run")
    left = {path.name for path in (tmp_path / "run").iterdir()} - {".lock", ".manifest.json"}
    assert (ran.code, left) == (2, set())
    assert "'zzz'" in ran.err


def ratio(value, width=1.1):
    fields = {"value": value, "low": value / width, "high": value * width, "margin": ratio_margin()}
    return judge([evenhand.Estimate(metric="rate_ratio", n=100, unit="ratio", **fields)])[0]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (ratio(0.5), ratio(0.3), "worse"),
        (ratio(1.0), ratio(1.5), "worse"),
        (ratio(0.5), ratio(1.5), "crossed"),
        (ratio(0.5), ratio(1.5, width=2), "may_have_crossed"),
        (ratio(0.5), ratio(0.51), "unchanged"),
        (ratio(0.5), ratio(1.05), "reduced"),
        (ratio(0.9), ratio(1.1), "already_small"),
        (ratio(0.5), ratio(np.nan), "not_measurable"),
    ],
)
def test_outcomes(before, after, expected):
    assert Change(before, after).outcome == expected


@pytest.mark.parametrize(
    ("before", "after", "opening", "is_better"),
    [
        (ratio(0.6), ratio(0.65), "The fix may have narrowed the gap", None),
        (ratio(0.7), ratio(1.1, width=1.4), "The fix may have narrowed the gap", None),
        (ratio(0.85), ratio(1.3, width=1.35), "The fix may have overshot", None),
        (ratio(0.5), ratio(0.7), "The fix narrowed the gap", True),
        (ratio(0.7), ratio(0.6), "The fix made things worse", False),
        (ratio(0.7), ratio(0.65), "The fix may have made things worse", None),
        (ratio(0.7, width=2), ratio(0.65), "The fix made things worse", False),
    ],
)
def test_a_move_is_credited_only_if_no_gap_of_the_old_size_fits_the_interval(before, after, opening, is_better):
    finding, movement = outcome_findings([Change(before, after)], lambda _: "it")
    assert finding.text.startswith(opening) and movement.sentence.startswith(opening)
    assert movement.is_better is is_better


def test_bad_news_comes_first():
    found = [Change(ratio(0.5), ratio(1.0).but(label="one")), Change(ratio(0.5), ratio(0.5).but(label="other"))]
    first = next(outcome_findings(found, lambda after: after.label))
    assert first.text.startswith("The fix changed nothing that matters: other")
