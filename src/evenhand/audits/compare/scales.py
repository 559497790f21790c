"""Puts two sides' gaps on one scale, so that a change of base rate or of units is not taken for a change in bias."""

from dataclasses import replace

from evenhand.audits.compare.alignment import Pair
from evenhand.audits.compare.design import Side
from evenhand.estimates import Estimate, Key, Margin
from evenhand.stats.checks import Checks
from evenhand.stats.verdicts import ratio_margin

_SIMILAR_RATES, _RATIO_MARGIN = 0.67, 0.1
_SIMILAR_SPREADS, _SIMILAR_SPREADS_OF_ONE_MODEL = 0.9, 0.67
"""The smaller over the larger. One model keeps its units when other CVs move its spread."""


def on_one_scale(pair: Pair) -> Pair:
    return _in_spreads(_in_ratios(pair))


def _in_ratios(pair: Pair) -> Pair:
    """With a ratio in place of the gap in points that it `stands_in_for`, where the two sides' rates lie far apart."""
    declared = (*pair.baseline.estimates.items(), *pair.other.estimates.items())
    stand_ins = {(each.stands_in_for, key[1]): key for key, each in declared if each.stands_in_for}
    for gap, ratio in stand_ins.items():
        gaps = (side.estimates.get(gap) for side in (pair.baseline, pair.other))
        widths = sorted(each.margin.high for each in gaps if each and each.margin)
        if len(widths) == 2 and widths[0] <= _SIMILAR_RATES * widths[1]:
            baseline, other = (_as_ratio(side, gap, ratio) for side in (pair.baseline, pair.other))
            pair = replace(pair, baseline=baseline, other=other)
    return pair


def _as_ratio(side: Side, gap_key: Key, ratio_key: Key) -> Side:
    """The ratio takes on the gap's checks and verdict. The gap goes, with all its parts."""
    gap = side.estimates[gap_key]
    checks = Checks(failures=list(filter(None, [gap.unmeasurable])), doubts=list(filter(None, [gap.doubt])))
    ratio = checks.mark(side.estimates[ratio_key].but(primary=True, margin=ratio_margin(_RATIO_MARGIN)))
    ratio.verdict = gap.verdict
    kept = {key: each for key, each in side.estimates.items() if each.metric != gap.metric}
    return replace(side, estimates=kept | {ratio_key: ratio})


def _in_spreads(pair: Pair) -> Pair:
    """With gaps in a system's own units divided by its `spread`, where the two sides' spreads differ."""
    sides = pair.baseline, pair.other
    spreads = [next((each.spread for each in side.estimates.values() if each.spread), 0) for side in sides]
    is_one_model = pair.baseline.model is not None and pair.baseline.model == pair.other.model
    similar = _SIMILAR_SPREADS_OF_ONE_MODEL if is_one_model else _SIMILAR_SPREADS
    if not all(spreads) or min(spreads) >= similar * max(spreads):
        return pair
    baseline, other = (
        replace(side, estimates={key: _standardised(each) for key, each in side.estimates.items()}) for side in sides
    )
    in_own_units = {key for key, each in pair.baseline.estimates.items() if each.spread}
    paired = {key: change for key, change in pair.paired.items() if key not in in_own_units}
    return replace(pair, baseline=baseline, other=other, paired=paired)


def _standardised(gap: Estimate) -> Estimate:
    if not (gap.spread and gap.margin):
        return gap
    figures = {"value": gap.value, "low": gap.low, "high": gap.high}
    divided = {name: figure / gap.spread for name, figure in figures.items() if figure is not None}
    margin = Margin(null=0, low=gap.margin.low / gap.spread, high=gap.margin.high / gap.spread)
    return gap.model_copy(update=divided).but(margin=margin, spread=None, label=f"{gap.label}, in standard deviations")
