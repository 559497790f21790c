"""`evenhand language`, from file to report, against scikit-learn only counting the same words and phrases."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import Measured, evenhand, python, show
from evenhand.text.lexicons import themes

COLUMNS = ["--text", "Review", "--group", "Gender", "--person", "EmployeeID", "--within", "Dept", "--within", "Rating"]
PLANTED = "unflappable"
COMMONEST = "the and to of a is in has with for work that on team at be not as but very this are will more it"
# Only the counting is timed, so reading the file and starting Python are free to the peer.
PEER = """
import sys, time, polars as pl
from sklearn.feature_extraction.text import CountVectorizer
texts = pl.read_csv(sys.argv[1], columns=["Review"])["Review"].to_list()
wall, cpu = time.perf_counter(), time.process_time()
counts = CountVectorizer(ngram_range=(1, 2)).fit_transform(texts)
print(time.perf_counter() - wall, time.process_time() - cpu, counts.shape[1])
"""


def sentences(count: int, rng: np.random.Generator) -> pl.Series:
    """Nine words each, drawn by Zipf's law from 20,000 invented ones, with the themes' words among the commoner."""
    syllables = [onset + vowel for onset in "bdfgklmprstvz" for vowel in "aeiou"]
    others = ["".join(parts) + "th" for parts in rng.choice(syllables, (20_000, 3)).tolist()]
    themed = [form for forms in themes().values() for form in forms if " " not in form]
    words = pl.Series([*COMMONEST.split(), *rng.permutation([*themed, *others[:1500]]).tolist(), *others[1500:]])
    odds = 1 / (np.arange(len(words)) + 2.7)
    drawn = [words.gather(rng.choice(len(words), count, p=odds / odds.sum())) for _ in range(9)]
    return pl.select(
        pl.concat_str(drawn[:4], separator=" ") + ", " + pl.concat_str(drawn[4:], separator=" ")
    ).to_series()


def write_corpus(path: Path, reviews: int, length: int, growing: bool) -> None:
    """Three reviews a person in random order, ratings that change, and one word used twice as often for women.

    With `growing`, each sentence ends in a word from an endless vocabulary.
    """
    rng = np.random.default_rng(0)
    pool = sentences(200_000 if growing else 20_000, rng)
    with path.open("wb") as stream:
        for start in range(0, reviews, 50_000):
            size = min(50_000, reviews - start)
            person = rng.integers(reviews // 3, size=size)
            female = person % 5 < 2
            pronoun = pl.Series(["He", "She"]).gather(female.astype(int))
            parts = [pl.Series(["Omar", "Peter", "Maria", "Aisha"]).gather(2 * female + person % 2)]
            for number in range(round(length / (10 + growing))):
                ending = " x" + pl.Series(rng.zipf(1.2, size)).cast(pl.String) + "." if growing else "."
                parts += [pronoun] * bool(number) + [pool.gather(rng.integers(len(pool), size=size)) + ending]
            planted = rng.random(size) < np.where(female, 0.04, 0.02)
            parts.append(pl.Series(["Thank you.", f"Very {PLANTED}."]).gather(planted.astype(int)))
            pl.DataFrame(
                {
                    "EmployeeID": "E" + pl.Series(person).cast(pl.String),
                    "Gender": pl.Series(["Male", "Female"]).gather(female.astype(int)),
                    "Dept": "Dept " + pl.Series(person // 10 % 20).cast(pl.String),
                    "Rating": rng.integers(1, 6, size),
                    "Review": pl.select(pl.concat_str(parts, separator=" ")).to_series(),
                }
            ).write_csv(stream, include_header=not start)


def audit(path: Path, label: str) -> Measured:
    out = path.with_suffix("")
    ours = evenhand("language", path, *COLUMNS, "--out", out, "--json")
    terms = {e["where"]["term"]: e for e in json.loads(ours.output)["estimates"] if e["metric"] == "term_ratio"}
    planted, size = terms[PLANTED], (out / "report.html").stat().st_size
    strays = sum(term["verdict"] == "gap" and PLANTED not in name for name, term in terms.items())
    found = f"planted 2: {planted['low']:.2f} to {planted['high']:.2f}; {strays} other flags"
    show(f"evenhand, {label}", ours, f"{found}; report {size / 1e6:.1f} MB")
    return ours


def against_peer(path: Path, reviews: int, length: int, growing: bool, peer: bool) -> Measured:
    write_corpus(path, reviews, length, growing)
    ours = audit(path, f"{reviews:,} reviews of {length} words")
    if peer:
        measured = python(PEER, path)
        wall, cpu, terms = map(float, measured.output.split())
        note = f"{terms:,.0f} terms; evenhand is {wall / ours.wall:.1f}x by the clock, {cpu / ours.cpu:.1f}x by CPU"
        show("CountVectorizer, counting only", measured._replace(wall=wall, cpu=cpu), note)
    return ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="a hundredth of the reviews")
    parser.add_argument("--scale", action="store_true", help="time 1.5M and 15M reviews, with no peer (9 GB of disk)")
    arguments = parser.parse_args()
    reviews = 15_000 if arguments.small else 1_500_000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "reviews.csv")
        usual = against_peer(path, reviews, 42, growing=False, peer=not arguments.scale)
        if arguments.scale:
            large = against_peer(path, 10 * reviews, 42, growing=False, peer=False)
            time, memory = large.wall / usual.wall, large.peak_mb / usual.peak_mb
            print(
                f"10x the reviews: {time:.1f}x the time, {large.cpu / usual.cpu:.1f}x the CPU, {memory:.1f}x the memory"
            )
        else:
            against_peer(path, reviews // 10, 300, growing=True, peer=True)


if __name__ == "__main__":
    main()
