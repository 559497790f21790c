"""Rows such as "Average, F, 52,000", which sum people up and would pass for one of them."""

import polars as pl

from evenhand.tables.spelling import column_words

# These lists are model-written. Min and Max are left out, as people are called that.
_STATISTIC = (
    r"average|avg|mean|median|minimum|maximum|count|head ?count|std\.? ?dev|stdev|standard deviation|durchschnitt"
    r"|mittelwert|anzahl|moyenne|médiane|promedio|mediana|gemiddelde"
)
_OF_WHAT = r"\(.{1,30}\)|(of |for |- )?(all|wom[ae]n|m[ae]n|(fe)?males?|f|m|salary|pay|score|frauen|männer)"
_SUMMARY = rf"(?i)^\s*((\w+ ){{1,2}}(average|avg|median|mittelwert)|{_STATISTIC})\.?(:? ({_OF_WHAT}))?:?\s*$"
"""Alone, or as in Sales Average and Mean (women)."""
_STEP_OF_A_SCALE = r"(?i)^\s*((above|below) average|(very )?(good|poor|high|low)|excellent|gut|bon|bueno)\s*$"
_SCALES = {"rating", "performance", "potential", "appraisal", "evaluation", "bewertung", "leistung"}
_LABEL_COLUMNS, _RARE_LABEL, _MOST_STEPS = 2, 4, 7


def summary_rows(batch: pl.DataFrame) -> pl.Series:
    """Which rows have a rare label such as Average in a column that does not hold ratings.

    The label is in one of the first columns, or else the row starts with a blank.
    """
    found, starts_blank = pl.repeat(False, batch.height, eager=True), batch.to_series().is_null()
    for place, cells in enumerate(batch):
        labels = cells if place < _LABEL_COLUMNS else cells.filter(starts_blank)
        if cells.dtype != pl.String or not labels.str.contains(_SUMMARY).any():
            continue
        is_named = cells.str.contains(_SUMMARY).fill_null(False) & (starts_blank | (place < _LABEL_COLUMNS))
        is_rare = cells.to_frame().select(pl.len().over(pl.nth(0)) <= _RARE_LABEL).to_series()
        # In a summed table every rating is rare. A summary would stand at its foot.
        is_summed_scale = is_rare.all() and cells.n_unique() <= _MOST_STEPS and not is_named[-1]
        if 2 * is_named.sum() < len(cells) and not (is_summed_scale or _is_a_scale(cells)):
            found |= is_named & is_rare & ~_is_identified(batch, cells.name)
    return found


def _is_a_scale(cells: pl.Series) -> bool:
    return bool(_SCALES & set(column_words(cells.name).split())) or cells.str.contains(_STEP_OF_A_SCALE).any()


def _is_identified(batch: pl.DataFrame, column: str) -> pl.Series:
    """Which rows have an ID or a name of their own before that column, and so are people whatever it says."""
    first = batch.to_series()
    is_identifier = first.name != column and 2 * first.n_unique() > len(first)
    return first.is_not_null() & first.is_unique() & is_identifier
