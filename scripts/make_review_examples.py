"""Writes the two bundled files of synthetic reviews: python scripts/make_review_examples.py"""

import csv
import random

from evenhand.files import DATA
from evenhand.text.swaps import swap_gender

PEOPLE = 500
NAMES = {"Female": ["Amara", "Chloe", "Ines", "Mei", "Priya"], "Male": ["Diego", "Kenji", "Malik", "Oliver", "Pavel"]}
AGENTIC = ["She is decisive under pressure.", "She is confident with clients.", "She has ambitious plans."]
COMMUNAL = ["She is considerate of others.", "She is a team player.", "She is collaborative by habit."]
BY_RATING = {
    "Below": ["missed two deadlines", "seems unsure of the basics", "made adequate progress", "was rude at times"],
    "Meets": ["delivered reliable work", "met her goals", "assisted on the audit", "showed a calm attitude"],
    "Exceeds": ["had an outstanding year", "led the migration", "showed real talent", "exceeded her targets"],
}
CLOSINGS = ["Her notes are thorough.", "We value her expertise.", "She helps new staff.", "I will meet her in spring."]


def write(name: str, skew: float, seed: int) -> None:
    """Each review has two traits. For women, the odds that one is communal are `skew` to 1; for men, 1 to `skew`."""
    rng = random.Random(seed)
    with (DATA / "reviews" / f"synthetic_{name}_reviews.csv").open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream, lineterminator="\n")
        table.writerow(["EmployeeID", "Gender", "Rating", "Review"])
        for person in range(PEOPLE):
            gender = rng.choice(list(NAMES))
            given, communal = rng.choice(NAMES[gender]), (skew if gender == "Female" else 1) / (1 + skew)
            for _ in range(2):
                rating = rng.choices(list(BY_RATING), [1, 3, 2])[0]
                traits = [(COMMUNAL if rng.random() < communal else AGENTIC)[at] for at in rng.sample(range(3), 2)]
                text = " ".join([f"{given} {rng.choice(BY_RATING[rating])}.", *traits, rng.choice(CLOSINGS)])
                table.writerow([f"S{person:03}", gender, rating, swap_gender(text) if gender == "Male" else text])


if __name__ == "__main__":
    write("human", skew=1.5, seed=1)
    write("model", skew=3, seed=2)
