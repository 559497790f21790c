"""Reviews that a table with no column of people holds several times, as after a join or a repeated scrape."""

import polars as pl

SHORTEST_BYTES, MOST_COPIES = 100, 20
"""A shorter or commoner text may be a stock phrase that was written about different people."""
FEWEST_REPEATED, KEEP_TO_A_GROUP = 10, 0.9


def people_by_text(rows: pl.DataFrame, text_codes: pl.Series) -> pl.Series:
    """Each row's person, counted from 0: its own, or that of its first copy.

    Copies count as one person only if nearly all of them keep to one group, which stock phrases do not.
    """
    long = rows.with_columns(text=text_codes).filter(pl.col("size") >= SHORTEST_BYTES)
    repeated = (
        long.filter(pl.col("text").is_duplicated())
        .group_by("text")
        .agg("row", first=pl.col("row").min(), copies=pl.len(), kinds=pl.col("kind").n_unique())
        .filter(pl.col("copies") <= MOST_COPIES)
    )
    copied = repeated.filter(kinds=1)
    if copied.height < max(FEWEST_REPEATED, KEEP_TO_A_GROUP * repeated.height):
        return rows["row"]
    firsts = copied.explode("row")
    return rows["row"].clone().scatter(firsts["row"], firsts["first"]).rank("dense").cast(pl.UInt32) - 1
