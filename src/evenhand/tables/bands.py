"""`--bands`: a column of numbers as a few ranges."""

import math
import re
from itertools import pairwise

import numpy as np
import polars as pl

from evenhand.errors import InputError
from evenhand.settings import Pairs, as_list, as_pairs
from evenhand.tables.labels import Labelled
from evenhand.tables.numbers import reads_either_way
from evenhand.tables.spelling import column_key, tidy

LOWEST_BAND = "under "
_BAND = re.compile(r"([-\d.,]+ to )?under [-\d.,]+|[-\d.,]+ (and over|or more)")


def band_edges(column: str, bands: Pairs) -> list[float] | None:
    """Where a column's bands start, rising. None if it has no bands, and empty if each value is to be its own group."""
    given = [edges for name, edges in as_pairs(bands, "bands").items() if column_key(name) == column_key(column)]
    if not given:
        return None
    text = ",".join(str(edge) for edges in given for edge in as_list(edges))
    if text.strip().lower() == "none":
        return []
    try:
        numbers = [float(edge) for edge in text.split(",")]
    except ValueError:
        numbers = [math.nan]
    has_thousands = any(reads_either_way(edge) and edge.strip().endswith("0") for edge in text.split(","))
    if has_thousands or not all(map(math.isfinite, numbers)) or any(low >= high for low, high in pairwise(numbers)):
        raise InputError(
            f"--bands takes rising numbers, as in {column}=30,40,50, with no thousands marks. Got {text!r}.",
            option="bands",
        )
    return numbers


def is_band(label: str) -> bool:
    """Whether a label is a range of numbers, such as "under 40" or "12 or more"."""
    return bool(_BAND.fullmatch(label))


def in_bands(numbers: pl.Series, edges: list[float]) -> Labelled:
    """Each number's band, lowest first. An edge belongs to the band above it, and a band with nobody is left out."""
    shown = list(map(tidy, edges))
    names = [LOWEST_BAND + shown[0], *(f"{low} to under {high}" for low, high in pairwise(shown))]
    names.append(f"{shown[-1]} and over")
    places = np.where(numbers.is_null().to_numpy(), len(names), np.searchsorted(edges, numbers.to_numpy(), "right"))
    counts = zip([*names, None], np.bincount(places, minlength=len(names) + 1).tolist(), strict=True)
    readings: list[tuple[str, str | bool | None, int]] = [(name or "", name, rows) for name, rows in counts if rows]
    levels = pl.Enum([name for name, _, _ in readings if name])
    return Labelled(pl.Series(numbers.name, [*names, None]).cast(levels, strict=False).gather(places), readings)
