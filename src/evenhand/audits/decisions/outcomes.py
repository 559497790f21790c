"""The yes-or-no outcomes to compare: a decision, the stages of a funnel, and a score against a cut-off."""

import re
from dataclasses import dataclass, field

import numpy as np

from evenhand.audits.decisions.columns import Columns
from evenhand.audits.decisions.scales import Scale, scale_of, standings
from evenhand.audits.decisions.settings import DecisionSettings
from evenhand.errors import InputError
from evenhand.estimates import Where
from evenhand.stats.quantiles import Ordered
from evenhand.stats.samples import Values, skewness
from evenhand.tables.factors import Factor
from evenhand.tables.spelling import column_words, words
from evenhand.tables.vocabulary import HARMS

SPARED = "spared"
SELECTED = "were selected"
"""The verb of a decision whose kind is not known."""
_LONG_TAILED, _PEOPLE_TO_EVEN_OUT = 1, 200
_MOST_CLASSES = 12
_PARTICIPLES = {
    "promot": "promoted", "hire": "hired", "admit": "admitted", "shortlist": "shortlisted", "interview": "interviewed",
    "call": "called back", "offer": "made an offer", "approv": "approved", "accept": "accepted",
}  # fmt: skip
# Model-written, from headings.
_CHOSEN = re.compile(r"select|pass|advanc|recommend|award|success")
_HARMS = {harm.stem: harm.participle for harm in HARMS.values()}


@dataclass(frozen=True)
class Outcome:
    title: str
    verb: str
    """Completes "Women ... less often than men"."""
    values: Values
    """1, 0, or NaN where it is not known."""
    where: Where = field(default_factory=dict)
    metric: str = "selection_rate"
    headline: bool = True
    pool: np.ndarray | None = None
    """The rows that were considered, if not all."""
    earlier_pools: tuple[np.ndarray, ...] = ()
    """The pools that lead to this one, widest first. A group that is small in one keeps that head count."""
    adverse: bool = False
    """Whether the lowest rate is the best."""
    is_told: bool = True
    """Whether it gets findings, and not only a table."""

    @property
    def sounds_adverse(self) -> bool:
        return self.verb.removeprefix("were ") in _HARMS.values()

    @property
    def is_harm(self) -> bool:
        return self.adverse or self.sounds_adverse

    @property
    def has_known_sense(self) -> bool:
        """Whether a flag, its labels or its heading tell if a yes is good or bad."""
        return self.verb != SELECTED or bool(_CHOSEN.search(column_words(self.title)))


def spared(harm: Outcome, weights: Values | None) -> list[Outcome]:
    """The other outcome of a harm that most people meet. 91% against 79% rejected is 9% against 21% let through."""
    known = ~np.isnan(harm.values)
    if not harm.is_harm or harm.where or harm.metric != "selection_rate" or not known.any():
        return []
    if not 0.5 < np.average(harm.values[known], weights=None if weights is None else weights[known]) < 1:
        return []
    verb = harm.verb.replace("were ", "avoided being ").replace("had ", "avoided ")
    return [Outcome(f"Spared ({harm.title})", verb, 1 - harm.values, {"condition": SPARED})]


@dataclass(frozen=True)
class Score:
    name: str
    values: Values
    median: float
    """Of everyone with a score, whether or not their group is known."""
    scale: Scale
    compared: Values
    """What is averaged: the values, or for ranks each one's percentile in its stratum."""
    skew: float
    lower_is_better: bool
    is_median_private: bool
    rivalry: float = 1.0
    """For ranks, the most by which a mean's variance grows because one person's gain is another's loss."""

    @property
    def title(self) -> str:
        return f"{self.name} percentile" if self.scale == "rank" else self.name

    @property
    def is_in_points(self) -> bool:
        return self.scale in ("points", "unclear")

    @property
    def shown_median(self) -> float:
        """An amount's is rounded to three figures, as it is often one person's pay."""
        return float(f"{self.median:.3g}") if self.is_median_private else self.median

    def is_skewed_for(self, people: int) -> bool:
        """Whether the mean of so many is still lopsided. Its skewness is the values' over the root of their number."""
        return abs(self.skew) > _LONG_TAILED and people < _PEOPLE_TO_EVEN_OUT * self.skew**2

    def outcomes(self, settings: DecisionSettings, *, has_decision: bool) -> list[Outcome]:
        sign, further, side = (-1, "less", "below") if self.lower_is_better else (1, "more", "above")
        cut = [
            Outcome(
                f"{self.name} of {threshold:,.10g} or {further}",
                f"reached the cut-off ({threshold:,.10g})",
                self._where_known(sign * self.values >= sign * threshold),
                {"threshold": threshold},
            )
            for threshold in settings.thresholds
        ]
        # Pay steps and ranks in lists of all lengths fall on either side of one median by accident.
        is_telling = self.is_in_points or bool({"ll144", "four-fifths"} & set(settings.frameworks))
        past_median = Outcome(
            f"{self.name} {side} the median of {'about ' * self.is_median_private}{self.shown_median:,.8g}",
            f"were {side} the median {self.name}",
            self._where_known(sign * self.values > sign * self.median),
            # Both have an impact_ratio, which must be told apart.
            {"condition": f"{side}_median"} if has_decision else {},
            metric="scoring_rate",
            headline=is_telling and not (has_decision or cut),
            is_told=is_telling,
        )
        return [*cut, past_median]

    def _where_known(self, passed: np.ndarray) -> Values:
        return np.where(np.isnan(self.values), np.float32("nan"), passed)


def read_score(columns: Columns, name: str, weights: Values | None, strata: Factor | None) -> Score:
    settings, values = columns.settings, columns.numbers(name, "score")
    scale = settings.scale or scale_of(name, values, weights, strata if weights is None else None)
    compared, rivalry = values, 1.0
    if scale == "rank":
        if settings.thresholds and not (settings.lower_is_better or settings.scale):
            raise InputError(
                f"{name!r} holds ranks, and --threshold selects those at or above it. If 1 is the best, add "
                "--lower-is-better. If it is the worst, add --scale rank.",
                option="lower_is_better",
            )
        compared = standings(values, strata)
        ranked = int((~np.isnan(compared)).sum())
        rivalry = min(2, ranked / max(1, ranked - (strata.size if strata else 1)))
    known = ~np.isnan(values)
    numbers, counts = values[known], None if weights is None else weights[known]
    skew = 0.0 if scale == "rank" else skewness(numbers, counts)
    median = Ordered.of(numbers, counts).median
    sharing = (numbers == median).sum() if counts is None else counts[numbers == median].sum()
    is_private = bool(scale == "amount" and 0 < sharing < settings.min_cell and "ll144" not in settings.frameworks)
    return Score(name, values, median, scale, compared, skew, settings.lower_is_better, is_private, rivalry)


def class_outcomes(columns: Columns, name: str) -> list[Outcome]:
    """For a tool that sorts people into classes, being put in each."""
    classes = columns.strata(name)
    if not 2 <= classes.size <= _MOST_CLASSES:
        raise InputError(
            f"--each-class needs from 2 to {_MOST_CLASSES} classes, and {name!r} has {classes.size:,}. For numbers, "
            "use --score.",
            option="each_class",
        )
    return [
        Outcome(
            f"{name}: {label}",
            f"were classed as “{label}”",
            np.where(classes.codes < 0, np.float32("nan"), classes.codes == level),
            {"status": label},
        )
        for level, (label,) in enumerate(classes.levels)
    ]


def decision_outcomes(columns: Columns) -> list[Outcome]:
    """The decision, and then each stage among those who passed the one before."""
    decision, earlier = columns.settings.decision, columns.settings.stage
    if decision and columns.settings.each_class:
        return class_outcomes(columns, decision)
    if decision:
        earlier = [name for name in earlier if columns.table.column(name) != columns.table.column(decision)]
    stages = {name: columns.outcomes(name, "stage") for name in earlier}
    if decision:
        stages[decision] = columns.outcomes(decision, "decision")
    if not stages:
        return []
    last = list(stages)[-1]
    if len(stages) == 1:
        return [Outcome(last, _verb(columns, last), stages[last])]
    funnel, pool, stopped = [], None, np.zeros(len(stages[last]), dtype=bool)
    for name, passed in stages.items():
        # Someone with no record at a stage was still considered at the next if they passed that one.
        pool = None if pool is None else pool | (passed == 1)
        funnel.append(
            Outcome(f"Stage {name}", f"passed the stage {name}", passed, {"stage": name}, headline=False, pool=pool)
        )
        pool = passed == 1
        stopped = (stopped | (passed == 0)) & ~pool
    # Whoever was stopped on the way was not selected, though their last cell is blank.
    return [Outcome(last, _verb(columns, last), np.where(stopped, np.float32(0), stages[last])), *funnel]


def _verb(columns: Columns, name: str) -> str:
    """Such as "were promoted": from the labels that mean yes, or else from the column's name."""
    adverse = columns.settings.adverse
    labels = [written for column, _, written, meaning, _ in columns.readings if column == name and meaning is True]
    for text in map(words, [*labels, name]):
        if re.search(r"\bno[tn]?\b", text):
            break
        for stem, participle in (_HARMS if adverse else _PARTICIPLES | _HARMS).items():
            if re.search(rf"\b{stem}", text):
                return f"were {participle}"
    return "had the adverse outcome" if adverse else SELECTED
