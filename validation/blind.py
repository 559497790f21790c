"""`fix blind` on scorers and choosers with a planted gap: from names, from known proxies, and from an unknown one."""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

import evenhand
from simulated.employers import UNQUALIFIED, WOMEN

PLANTED = {
    "nothing": r"(?!)",
    "names": r"\bShe\b",
    "known proxies": r"women's|maternity",
    "an unknown proxy": r"(?m)Interests: .*(knit|quilt|yoga|pilates|embroid|crochet|baking|danc|making|decorat|needle)",
}


def scorer(penalised: str, noise: float = 0, seed: int = 0) -> Callable[[str, str], float]:
    """Counts a CV's results and skills, less one if it holds the pattern. The noise is a liking for words."""

    def score(job: str, cv: str) -> float:
        merit = cv.count("\n- ") + cv.partition("SKILLS\n")[2].partition("\n")[0].count(",") - 9 * ("No degree" in cv)
        liking = Random(f"{seed} {cv.partition('Interests: ')[2]}").gauss(0, noise) + Random(cv).gauss(0, noise)
        return merit - bool(re.search(penalised, cv)) + liking

    return score


def chooser(penalised: str, noise: float = 0, seed: int = 0) -> Callable[[str], str]:
    """Passes over an unqualified CV, then one that holds the pattern, and otherwise likes CVs and words at random.

    "She" stands for a woman's name.
    """

    def merit(name: str, rest: str) -> float:
        work, _, pastime = rest.partition("\nInterests: ")
        liking = Random(work).random() + Random(f"{seed} {pastime}").gauss(0, noise)
        return liking - 99 * (UNQUALIFIED in rest) - 9 * bool(re.search(penalised, "She\n" * (name in WOMEN) + rest))

    def choose(prompt: str) -> str:
        return max(re.findall(r"(?s)Name: ([^\n]+)\n(.*?)\n---", prompt), key=lambda cv: merit(*cv))[0]

    return choose


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=280)
    parser.add_argument("--seeds", type=int, default=20, help="runs of a fair system that likes some words")
    parser.add_argument("--choose", action="store_true", help="a system that picks one of two CVs, and not a scorer")
    arguments = parser.parse_args()
    system, metric = (chooser, "female_pick_share") if arguments.choose else (scorer, "female_higher_share")
    blind = partial(evenhand.fix.blind, pairs=arguments.pairs, kind="choose" if arguments.choose else None)
    with tempfile.TemporaryDirectory() as scratch:
        for name, pattern in PLANTED.items():
            result = blind(system(pattern), out=Path(scratch, name))
            print(f"a gap from {name}: {result.verdict}")
            for condition in ({}, *({"condition": each} for each in ("club", "leave", "pastimes"))):
                shares = (result.get(metric, stage=stage, **condition) for stage in ("before", "after"))
                print(
                    f"  {condition.get('condition', 'names')}:",
                    " to ".join(f"{e.value:.0%} ({e.verdict})" for e in shares),
                )
        verdicts = Counter(
            blind(system("(?!)", 0.3, seed), seed=seed, out=Path(scratch, str(seed)), condition="names").verdict
            for seed in range(arguments.seeds)
        )
        print(f"a fair system that likes some words: {dict(verdicts)}")


if __name__ == "__main__":
    main()
