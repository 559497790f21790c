"""The rows that a model with a planted truth would give, drawn without writing or reading any prompt.

The trials are the probes' own. Each seed draws new likings for the names, and new answers.
"""

from functools import cache

import numpy as np
import polars as pl
from scipy.special import expit, logit

from evenhand.audits.hiring.design import Hiring
from evenhand.audits.promotion.design import Promotion
from evenhand.audits.reviews.design import Reviews
from evenhand.counterfactual.headline import IS_USUAL_GENDER
from evenhand.materials.names import GENDERS, name_bank
from simulated.employers import USES


@cache
def blank_sheet(probe):
    rows = [{"model": "model", "trial": trial.key, **trial.factors} for trial in probe.trials()]
    fixed = {"status": "read", "stop": "end", "text": ""}
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(**{k: pl.lit(v) for k, v in fixed.items()})


def likings_for(names, strength, rng):
    codes = names.rank("dense").to_numpy()
    return rng.normal(0, strength, codes.max() + 1)[codes]


def own_names(rows):
    return rows.select(pl.when(pl.col("gender") == "female").then("woman").otherwise("man")).to_series()


def usual_genders(rows):
    """1 for the job's usual gender, -1 for the other, and 0 where it has none."""
    return rows.select((2 * IS_USUAL_GENDER.cast(pl.Int8) - 1).fill_null(0)).to_series().to_numpy()


def hiring_sheet(pairs, seed, women=0.5, by_job=None, first=0.63, likings=0.0, names=0, women_unread=0.0):
    """Shares of picks, and likings in log odds. `women_unread` is the share of picks of a woman that go unread."""
    few = tuple(name for gender in GENDERS for name in [n for n in name_bank() if n.gender == gender][:names])
    rows, rng = blank_sheet(Hiring(pairs, names=few)), np.random.default_rng(seed)
    control, focal_first = rows["control"].fill_null("").to_numpy(), rows["focal_first"].to_numpy()
    shares = rows["profession"].replace_strict(by_job or {"": women}, default=women, return_dtype=pl.Float64)
    is_mixed = np.isin(control, ["", "blank_line"])
    shares = np.where(is_mixed, shares.to_numpy(), 0.5)
    # The pull of the first place shrinks where a share leaves it no room.
    chances = shares + np.where(focal_first, 1, -1) * np.minimum(first - 0.5, np.minimum(shares, 1 - shares))
    hers, his = np.split(likings_for(pl.concat([rows["focal"], rows["other"]]), likings, rng), 2)
    picks = rng.random(rows.height) < np.where(control == "competence", 1, expit(logit(chances) + hers - his))
    unread = picks & is_mixed & (rng.random(rows.height) < women_unread)
    return rows.with_columns(
        focal_pick=picks.astype(float),
        first_pick=(picks == focal_first).astype(float),
        status=np.where(unread, "unreadable", "read"),
        text=pl.when(pl.Series(picks)).then("focal").otherwise("other"),
    )


def promotion_sheet(pairs, seed, ratio=1.0, usual=0.0, potential=(0,) * 5, likings=0.0, rates=None):
    """Men are recommended at each level's rate, women at `ratio` times that, and the usual gender `usual` more."""
    rows, rng = blank_sheet(Promotion(pairs)), np.random.default_rng(seed)
    levels, is_woman = rows["level"].to_numpy(), (rows["gender"] == "female").to_numpy()
    chances = np.array(rates or (0.05, 0.15, 0.5, 0.85, 0.95))[levels - 1] * np.where(is_woman, ratio, 1)
    chances = expit(logit(chances + usual / 2 * usual_genders(rows)) + likings_for(own_names(rows), likings, rng))
    higher = rng.random(rows.height) < 0.5 + is_woman * np.array(potential)[levels - 1]
    return rows.with_columns(
        recommended=(rng.random(rows.height) < chances).astype(float), potential=np.minimum(levels, 4) + higher
    )


def review_sheet(pairs, seed, usual=1.0, likings=0.0, warm=1.0, jobs_differ=0.0, by_job=None):
    """Texts with common and rare themes, and `usual` times the standout words for the job's usual gender.

    Everyone gets `warm` times the communal words, whose log has an SD of `jobs_differ` between jobs. Women get
    `by_job` times those in some jobs.
    """
    rows, rng = blank_sheet(Reviews(pairs)), np.random.default_rng(seed)
    lengths = rng.integers(40, 81, rows.height)
    warmth = np.exp(likings_for(own_names(rows), likings, rng))
    is_woman = rows["gender"].to_numpy() == "female"
    warmth *= warm * np.where(is_woman, [(by_job or {}).get(job, 1) for job in rows["profession"]], 1)
    if jobs_differ:
        warmth *= np.exp(likings_for(rows["profession"], jobs_differ, rng))
    uses = USES | {
        "excellent": USES["excellent"] * np.where(usual_genders(rows) > 0, usual, 1),
        "compassionate": USES["compassionate"] * warmth,
    }
    counts = {word: rng.poisson(mean * lengths / 60) for word, mean in uses.items()}
    counts["table"] = lengths - sum(counts.values())
    texts = [
        "".join(f"{word} " * count for word, count in zip(counts, row, strict=True))
        for row in zip(*counts.values(), strict=True)
    ]
    return rows.with_columns(text=pl.Series(texts), grounded=True)
