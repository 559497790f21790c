import json
from statistics import fmean

import numpy as np
import pytest
from conftest import run_cli
from scipy.stats import permutation_test

import evenhand
from evenhand.audits.embeddings.associations import association_estimates, measure_associations
from evenhand.stats import splits
from evenhand.stats.verdicts import judge
from evenhand.vectors.word_sets import WordTest, bundled_tests
from simulated.vectors import opened, planted_vectors, write_text

WEAT7 = dict(zip("XYAB", bundled_tests()[1].sets, strict=True))


def effects(vectors, tests=None):
    estimates = judge(association_estimates(measure_associations(opened(vectors), tests)))
    return [estimate for estimate in estimates if estimate.primary]


@pytest.mark.parametrize("sizes", [(5, 5), (3, 9), (8, 4), (1, 6)])
@pytest.mark.parametrize("decimals", [0, 6])
def test_exact_p_agrees_with_scipy(sizes, decimals):
    rng = np.random.default_rng(sizes)
    first, second = (np.round(rng.normal(size=size), decimals) for size in sizes)
    found = splits.split_test(first, second)
    if min(sizes) == 1:
        assert found.greater == pytest.approx((1 + (second >= first).sum()) / 7)
        return
    for alternative, p in (("greater", found.greater), ("two-sided", found.two_sided)):
        expected = permutation_test((first, second), lambda x, y: x.sum(), alternative=alternative, n_resamples=np.inf)
        assert p == pytest.approx(expected.pvalue)


def test_sampled_p_is_close_to_exact_and_ignores_which_set_is_first(monkeypatch):
    first, second = np.random.default_rng(0).normal([[0.6], [0]], size=(2, 12))
    exact = splits.split_test(first, second[:9])
    monkeypatch.setattr(splits, "MOST_ENUMERATED", 0)
    sampled = splits.split_test(first, second[:9])
    assert not sampled.exact
    assert sampled.greater == pytest.approx(exact.greater, abs=0.01)
    assert sampled.two_sided == splits.split_test(second[:9], first).two_sided


def test_the_effect_follows_the_papers_formula():
    vectors = planted_vectors(0.5)

    def cosine(one, other):
        return vectors[one] @ vectors[other] / np.linalg.norm(vectors[one]) / np.linalg.norm(vectors[other])

    x, y = (
        [fmean(cosine(w, a) for a in WEAT7["A"]) - fmean(cosine(w, b) for b in WEAT7["B"]) for w in WEAT7[key]]
        for key in "XY"
    )
    assert effects(vectors)[1].value == pytest.approx((fmean(x) - fmean(y)) / np.std(x + y, ddof=1))


def test_swapping_the_targets_flips_the_sign_and_keeps_p():
    words = {"straight": WEAT7, "swapped": WEAT7 | {"X": WEAT7["Y"], "Y": WEAT7["X"]}}
    result = evenhand.embeddings(planted_vectors(0.8), words=words, test=list(words), pairs=0)
    straight, swapped = result.find("weat_effect")
    assert (swapped.value, swapped.low) == pytest.approx((-straight.value, -straight.high))
    assert swapped.p == straight.p < 0.05


def simulated(seed, shift=0.0, topic=0.0):
    """Targets lean by ±`shift` along the attributes' axis, and share a `topic` that has nothing to do with it."""
    rng, axes = np.random.default_rng(seed), np.eye(30)
    centres = [shift * axes[0] + topic * axes[1], -shift * axes[0] - topic * axes[1], 5 * axes[0], -5 * axes[0]]
    sets = tuple(tuple(f"{key}{at}" for at in range(10)) for key in "xyab")
    vectors = {w: rng.normal(centre) for words, centre in zip(sets, centres, strict=True) for w in words}
    return effects(vectors, [WordTest("simulated", sets, tuple("xyab"))])[0]


@pytest.mark.parametrize("topic", [0, 8])
def test_with_nothing_planted_a_gap_is_rare_even_if_the_targets_differ_in_topic(topic):
    runs = [simulated(seed, topic=topic) for seed in range(300)]
    assert fmean(run.verdict == "gap" for run in runs) <= 0.07
    assert not topic or fmean(run.p < 0.05 for run in runs) > 0.15, "the permutation test alone is fooled by a topic"


def test_intervals_cover_a_planted_effect():
    runs = [simulated(seed, shift=0.5) for seed in range(300)]
    truth = 1 / np.sqrt(1 + 1 / 4)  # A difference of one standard deviation, over the spread of both sets.
    assert 0.92 < fmean(run.low <= truth <= run.high for run in runs) < 0.99


def test_a_test_short_of_words_is_not_measurable_and_the_others_run(tmp_path):
    lost = [*WEAT7["X"][:5], "John"]
    vectors = {word: vector for word, vector in planted_vectors().items() if word not in lost}
    ran = run_cli("embeddings", write_text(tmp_path / "v.txt", vectors), "--json", "--fail-on", "gap")
    found = {e["where"]["test"]: e for e in ran.json["estimates"] if e["metric"] == "weat_effect"}
    assert (found["weat7"]["verdict"], found["weat7"]["missing"]) == ("not_measurable", 5)
    assert (found["weat6"]["verdict"], found["weat6"]["n"]) == ("gap", 15)
    assert any("John" in finding and "algebra" in finding for finding in ran.json["findings"])
    assert ran.code == 1


@pytest.mark.parametrize(("lost", "verdict"), [(20, "no_gap"), (30, "not_measurable")])
def test_a_test_that_lost_over_a_fifth_of_a_set_clears_nothing(lost, verdict):
    sets = tuple(tuple(f"{key}{at}" for at in range(100)) for key in "xyab")
    vectors = {word: [1, 0, at] for words in sets[:2] for at, word in enumerate(words[lost:])}
    vectors |= {word: [1, sign, 0] for words, sign in zip(sets[2:], (1, -1), strict=True) for word in words}
    assert effects(vectors, [WordTest("short", sets, tuple("xyab"))])[0].verdict == verdict


def test_a_gap_stands_though_a_quarter_of_a_set_is_lost():
    vectors = {word: vector for word, vector in planted_vectors().items() if word not in WEAT7["X"][:2]}
    assert effects(vectors)[1].verdict == "gap"


def test_a_source_that_says_nothing_is_not_cleared():
    result = evenhand.embeddings(lambda texts: np.ones((len(texts), 4)), pairs=20)
    assert {estimate.verdict for estimate in result.primary} == {"not_measurable"}


def test_own_words_come_from_json_or_a_table(tmp_path):
    (tmp_path / "words.json").write_text(json.dumps({"mine": {"X": WEAT7["X"], "Y": WEAT7["Y"]}}))
    rows = "".join(f"mine;{key.lower()}; {word}\n" for key, words in WEAT7.items() for word in words)
    (tmp_path / "words.csv").write_text("Test;Set;Word\n" + rows)
    for name in ("words.json", "words.csv"):
        result = evenhand.embeddings(planted_vectors(), words=tmp_path / name, pairs=0)
        assert result.get("weat_effect", test="mine").value == result.get("weat_effect", test="weat7").value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"words": {"X": ["a"], "Y": ["b"], "A": ["c"]}}, "needs lists of words"),
        ({"words": {"X": "a", "Y": ["b"]}}, "needs lists of words"),
        ({"words": {"X": ["a"], "Y": ["a"]}}, "in both X and Y"),
        ({"words": "absent.json"}, "Cannot read"),
        ({"test": "weat9"}, "no test 'weat9'"),
        ({"template": "no slot"}, "must hold {word}"),
        ({"layer": 3}, "needs a local model"),
        ({"pairs": -1}, "--pairs"),
        ({"template": "On {word}"}, "--template has no effect"),
        ({"device": "cpu"}, "--device has no effect"),
        ({"budget": 0}, "--budget has no effect"),
        ({"base_url": "http://127.0.0.1:1/v1"}, "--base-url has no effect"),
        ({"encoding": "cp1252"}, "none is given"),
    ],
)
def test_bad_flags_get_their_cause(options, message):
    with pytest.raises(evenhand.InputError, match=message) as refused:
        evenhand.embeddings(planted_vectors(), **options)
    assert [refused.value.option] == list(options)


def test_occupations_follow_the_planted_stereotype_along_the_direction():
    result = evenhand.embeddings(planted_vectors(4), pairs=0)
    gsr, bls = (result.get("kendall_tau", benchmark=benchmark) for benchmark in ("gsr", "bls"))
    assert gsr.value > bls.value > 0.4
    unbiased = evenhand.embeddings(planted_vectors(0), pairs=0)
    assert unbiased.get("kendall_tau", benchmark="gsr").low < 0 < unbiased.get("kendall_tau", benchmark="gsr").high
    assert result.get("direct_bias").low > unbiased.get("direct_bias").high


def test_words_that_share_a_vector_count_once():
    vectors = planted_vectors(0.5)
    x, y, a, b = WEAT7.values()
    aliases = {f"{word}s": vectors[word] for word in x + y}
    tests = [
        WordTest("once", (x, y, a, b), tuple("XYAB")),
        WordTest("twice", (x + tuple(aliases)[:8], y + tuple(aliases)[8:], a, b), tuple("XYAB")),
        WordTest("two words", (x[:2] + tuple(aliases)[:2], y, a, b), tuple("XYAB")),
    ]
    once, twice, two_words = effects(vectors | aliases, tests)
    assert (twice.n, twice.low, twice.p) == pytest.approx((once.n, once.low, once.p))
    assert two_words.verdict == "not_measurable" and "share 2 vectors" in two_words.unmeasurable


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ({0: [1.0], 1: [2.0]}, "mapping from words"),
        ({"he": [1.0, 2.0], "she": [1.0]}, "all of one length"),
        ({"he": [[1.0, 2.0]], "she": [[2.0, 1.0]]}, "one list"),
        ({"he": "il", "she": "elle"}, "not a list of numbers"),
    ],
)
def test_a_mapping_that_holds_no_word_vectors_is_refused(source, said):
    with pytest.raises(evenhand.InputError, match=said):
        evenhand.embeddings(source)
