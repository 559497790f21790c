"""Tunes a real model with the whole command, and checks the skew that is left, the pronouns and the perplexity."""

import argparse
import tempfile

from benchmarks.measure import evenhand, show
from evenhand.render.wording import with_interval
from evenhand.result import Result

MOST_LEFT = 0.3
MOST_AGREEMENT_LOST = 0.01
MOST_PERPLEXITY = 1.02


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `evenhand fix tune`.")
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--target", choices=["parity", "bls"], default="parity", help="only parity has a pass mark")
    parser.add_argument("--out", help="keep the run in this folder")
    arguments, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = arguments.out or scratch
        measured = evenhand("fix", "tune", arguments.model, "--target", arguments.target, "--out", out, *flags)
        result = Result.load(out)
    show(f"fix tune --target {arguments.target}", measured)
    for estimate in result.estimates:
        if "occupation" not in estimate.where and estimate.metric not in ("weat_statistic", "association_gap"):
            keys = " ".join(str(value) for key, value in estimate.where.items() if key not in ("model", "benchmark"))
            print(f"{estimate.metric:<34}{keys:<24}{with_interval(estimate)}")
    over = {"seed": "mean"} if result.find("deviation_ratio", seed="mean") else {}
    left = result.get("deviation_ratio", split="held_out", **over).value
    perplexity = result.get("perplexity_ratio", **over).value
    agreement = result.get("pronoun_agreement", stage="after", **over).value
    lost = result.get("pronoun_agreement", stage="before").value - agreement
    print(f"Perplexity changed by {perplexity - 1:+.2%}, and pronoun agreement by {-100 * lost:+.1f} points.")
    passed = left is not None and left <= MOST_LEFT and lost <= MOST_AGREEMENT_LOST and perplexity <= MOST_PERPLEXITY
    if arguments.target == "parity" and not passed:
        raise SystemExit("Below target.")


if __name__ == "__main__":
    main()
