"""Retraining on UCI Adult over several seeds, and its time and trade-off beside fairlearn's ExponentiatedGradient."""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import fmean, linear_regression

import polars as pl

import evenhand
from benchmarks.measure import python, show

# Both sides import first, so that the time for the work can be told from the time to start.
IMPORTS = "import json, sys, time, skops.io, sklearn.ensemble"
OURS = f"""
{IMPORTS}
import evenhand
from evenhand.fix.retraining import retraining
def train(*arguments, train=retraining.train):
    global trained
    training, trained = train(*arguments), time.process_time()
    return training
retraining.train, start = train, time.process_time()
evenhand.fix.retrain(sys.argv[1], group="sex", decision="income", positive=">50K", out=sys.argv[2],
                     seed=int(sys.argv[3]))
print(json.dumps([trained - start, time.process_time() - start]))
"""
SAME_SHARE = """
import sys, evenhand
evenhand.fix.retrain(sys.argv[1], group="sex", decision="income", positive=">50K", out=sys.argv[2],
                     seed=int(sys.argv[3]), share=float(sys.argv[4]))
"""
# The same learner, columns and rows. Its bound is on each group's rate over everyone's, not over the other group's.
FAIRLEARN = f"""
{IMPORTS}
import pandas as pd
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from evenhand.fix.retraining.learning import new_classifier
start, folder, seed, ratio = time.process_time(), sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
table = pd.read_csv(folder + "/training.csv.gz")
columns = table[json.load(open(folder + "/result.json"))["provenance"]["columns"]]
categories = columns.select_dtypes(exclude="number").apply(lambda cells: cells.astype("category").cat.codes)
matrix = pd.concat([categories, columns.select_dtypes("number")], axis=1).to_numpy(float)
rich, woman, train = (table[["income", "sex", "split"]] == [">50K", "Female", "train"]).to_numpy().T
bound = DemographicParity(ratio_bound=ratio / (1 - woman.mean() * (1 - ratio)), ratio_bound_slack=0)
model = ExponentiatedGradient(new_classifier("trees", train.sum(), categories.shape[1], seed), bound)
model.fit(matrix[train], rich[train].astype(int), sensitive_features=woman[train])
chances, rich, woman = model._pmf_predict(matrix[~train])[:, 1], rich[~train], woman[~train]
print(json.dumps([time.process_time() - start, chances[woman].mean() / chances[~woman].mean(),
                  1 - abs(chances - rich).mean(), chances.mean()]))
"""


def targets(file: Path, folder: Path, seeds: int) -> None:
    rows = []
    for seed in range(seeds):
        result = evenhand.fix.retrain(file, group="sex", decision="income", positive=">50K", seed=seed, out=folder)
        before, after = (result.get("rate_ratio", stage=stage).value for stage in ("before", "after"))
        cost = -100 * result.get("accuracy_change").value
        rows.append((before, after, cost))
        accuracy = result.get("accuracy", stage="after").value
        print(
            f"seed {seed}: ratio {before:.3f} to {after:.3f}, accuracy {accuracy:.2%}, cost {cost:.2f} pts", flush=True
        )
    print("mean: ratio {:.3f} to {:.3f}, cost {:.2f} pts".format(*map(fmean, zip(*rows, strict=True))))
    inside, cheap = [0.8 <= row[1] <= 1.25 for row in rows], [row[2] <= 4 for row in rows]
    both = sum(map(min, inside, cheap))
    print(f"of {seeds} seeds: {sum(inside)} inside 0.8 to 1.25, {sum(cheap)} at 4 points or less, {both} both")


def race(file: Path, folder: Path, seed: int) -> None:
    ours = python(OURS, file, folder, seed)
    result, (fitting, work) = evenhand.Result.load(folder), json.loads(ours.output)
    peer = python(FAIRLEARN, folder, seed, result.get("rate_ratio", stage="after").value)
    its_work, ratio, accuracy, share = json.loads(peer.output)
    show(f"seed {seed}: ExponentiatedGradient", peer, f"file to model {its_work:.1f} CPU-s")
    show("  Evenhand", ours, f"file to models {fitting:.1f} CPU-s, to report {work:.1f}")
    speeds = its_work / fitting, its_work / work, peer.cpu / ours.cpu
    print("  {:.1f}x to the models, {:.1f}x to the report, {:.1f}x with start-up".format(*speeds))
    print(f"  the peer selects {share:.1%}, with a ratio of {ratio:.3f} and an accuracy of {accuracy:.2%}")
    python(SAME_SHARE, file, folder, seed, share)
    for name, run in (("by default", result), ("at its share", evenhand.Result.load(folder))):
        own_ratio, own_accuracy = (run.get(metric, stage="after").value for metric in ("rate_ratio", "accuracy"))
        lead = own_accuracy + _slope(run) * (ratio - own_ratio) - accuracy
        print(f"  Evenhand {name}: {own_ratio:.3f} and {own_accuracy:.2%}; moved to its ratio, {100 * lead:+.2f} pts")


def _slope(result: evenhand.Result) -> float:
    """Accuracy for each unit of ratio, along the validation curve of the weights."""
    ratios, accuracies = ([e.value for e in result.find(f"tradeoff_{name}")[1:]] for name in ("rate_ratio", "accuracy"))
    return linear_regression(ratios, accuracies).slope if len(ratios) > 1 else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="adult_train.csv.gz")
    parser.add_argument("--seeds", type=int, default=10, help="how many seeds to check the target on")
    parser.add_argument("--races", type=int, default=3, help="how many seeds to time beside fairlearn")
    parser.add_argument("--small", action="store_true", help="5,000 rows, and one seed of each")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        file, folder = arguments.file, Path(scratch, "run")
        if arguments.small:
            file, arguments.seeds, arguments.races = Path(scratch, "adult.csv.gz"), 1, 1
            pl.read_csv(arguments.file).head(5000).write_csv(file, compression="gzip")
        # First, since a child's peak memory starts from its parent's.
        for seed in range(arguments.races):
            race(file, folder, seed)
        if arguments.seeds:
            targets(file, folder, arguments.seeds)


if __name__ == "__main__":
    main()
