"""Numbers and verdicts in the words that findings and reports share."""

import math
import re
from collections.abc import Sequence

from evenhand.estimates import Estimate, gravity
from evenhand.stats.intervals import ALPHA
from evenhand.stats.verdicts import beyond_chance, distance
from evenhand.text.english import PEOPLE
from evenhand.views import Unit

VERDICTS = {
    "gap": "Gap found",
    "no_gap": "No gap that matters",
    "inconclusive": "Inconclusive",
    "not_measurable": "Not measurable",
}
TRENDS = {
    "crossed": "Crossed to the other side",
    "widened": "Widened",
    "changed": "Changed",
    "moved": "Moved within the margin",
    "narrowed": "Narrowed",
    "cleared": "Cleared",
}
_BRIEF = {
    VERDICTS["gap"]: "Gap",
    VERDICTS["no_gap"]: "Within margin",
    TRENDS["crossed"]: "Crossed",
    TRENDS["moved"]: "Within margin",
}
INTERVAL = f"{1 - ALPHA:.0%} interval"
_MOST_GROWTH = 4
_SETTING = ("model", "split", "benchmark")
_BEFORE_A_MODEL = ("on", "to", "in", "by")


def badge(*estimates: Estimate) -> str:
    """The gravest verdict of some estimates, in words. A change between runs is named for what it did to the gap."""
    kind = badge_kind(*estimates)
    trends = [estimate.trend for estimate in estimates if estimate.verdict == "gap"]
    if not trends or None in trends or kind == "not_measurable":
        return VERDICTS.get(kind, "")
    return TRENDS[min(filter(None, trends), key=list(TRENDS).index)]


def brief_badge(estimate: Estimate) -> str:
    """`badge` in a word or two."""
    return _BRIEF.get(badge(estimate), badge(estimate))


def badge_kind(*estimates: Estimate) -> str:
    """The verdict whose colour `badge` takes. Changes that did no harm raise no alarm."""
    graded = ["no_gap" if e.verdict == "gap" and not e.may_be_worse else e.verdict for e in estimates]
    return min(graded, key=gravity, default=None) or ""


def number(value: float | None, unit: Unit = "number") -> str:
    if value is None:
        return "–"
    if unit == "share":
        text = f"{value:z.1%}".replace(".0%", "%")
        # Rounding must not turn "almost none" into "none".
        text = {"0%": "<0.1%", "100%": ">99.9%"}.get(text, text) if 0 < round(value, 12) < 1 else text
    elif unit == "points":
        text = f"{100 * value:+z.1f} pts"
    elif unit == "percent":
        text = f"{value:+.1%}".replace(".0%", "%") if round(value, 3) else "0%"
    elif unit == "p":
        text = "<0.001" if value < 0.001 else f"{value:.3f}"
    elif unit == "count" or abs(value) >= 1000:
        text = f"{value:,.1f}".removesuffix(".0") if abs(value) < 1000 else f"{value:,.0f}"
    else:
        text = f"{value:z.2f}" if abs(value) >= 0.1 or not value else f"{value:.2g}"
    return text.replace("-", "−")


def between(low: float | None, high: float | None, unit: Unit) -> str:
    """Such as "74% to 91%"."""
    if high is None:
        return "–" if low is None else f"{number(low, unit)} or more"
    if low is None:
        return f"{number(high, unit)} or less"
    return f"{number(low, unit).removesuffix(' pts')} to {number(high, unit)}"


def span(estimate: Estimate) -> str:
    return between(estimate.low, estimate.high, estimate.unit)


def with_interval(estimate: Estimate) -> str:
    """Such as "84% (95% interval 74% to 91%)"."""
    value = "undefined" if estimate.value is None else number(estimate.value, estimate.unit)
    return value if span(estimate) == "–" else f"{value} ({INTERVAL} {span(estimate)})"


def side_of(estimate: Estimate) -> int:
    """1 above its null, -1 below it, and 0 at it or if that is not known. With no value, a bound may still tell."""
    if estimate.value is not None:
        apart = distance(estimate, estimate.value)
        return (apart > 0) - (apart < 0)
    if estimate.low is not None and distance(estimate, estimate.low) > 0:
        return 1
    return -1 if estimate.high is not None and distance(estimate, estimate.high) < 0 else 0


def size_of(estimate: Estimate) -> str:
    """Its unsigned distance from its null: "20%" for a ratio of 0.8 or a percent of -0.2, or such as "3.1 points"."""
    if estimate.value is None:
        return ""
    if estimate.unit == "ratio":
        return _rounded_share(abs(estimate.value - 1))
    apart = abs(distance(estimate, estimate.value))
    if estimate.unit == "percent":
        return number(apart, "share")
    return f"{100 * apart:.1f} points" if estimate.unit in ("share", "points") else number(apart, estimate.unit)


def _rounded_share(share: float) -> str:
    return f"{share:,.0%}" if 0.01 <= share <= 0.99 or share > 1 else number(share, "share")


def conclusion(estimate: Estimate, of: str = "gap") -> str:
    """The sentence that says what an estimate's verdict means. A comparison of runs speaks `of` a change."""
    sentence = meaning(estimate, of)
    if estimate.verdict == "no_gap" and beyond_chance(estimate):
        return f"There is a small {of}, but it is too small to matter: the whole interval lies inside the margin."
    if estimate.verdict != "inconclusive":
        return sentence
    if estimate.unsettled:
        return f"That is inconclusive, as {estimate.unsettled}."
    if estimate.p is not None and estimate.p < ALPHA:
        sentence = f"Chance could explain it, given how many comparisons were made. {sentence}"
    if largest := largest_gap(estimate):
        sentence += f" It does rule out a {of} of more than {largest}."
    return f"{sentence} {what_would_settle(estimate)}".strip()


def what_would_settle(estimate: Estimate, subject: str = "it") -> str:
    """A model can be asked any number of times. A file may already hold everyone, and grows only with the years."""
    if not estimate.n_needed:
        return ""
    if "model" in estimate.where:
        return f"A sample of about {estimate.n_needed:,}, against {estimate.n:,} here, should settle {subject}."
    growth = math.ceil(estimate.n_needed / max(estimate.n, 1))
    return f"About {max(growth, 2)} times as much data should settle {subject}." if growth <= _MOST_GROWTH else ""


def largest_gap(estimate: Estimate) -> str | None:
    """The furthest that an interval reaches from its null, such as "7.3 pts" or for a ratio "18%"."""
    if estimate.margin is None or estimate.low is None or estimate.high is None:
        return None
    reach = max(abs(distance(estimate, end)) for end in (estimate.low, estimate.high))
    if estimate.unit == "ratio":
        return f"{math.ceil(-100 * math.expm1(-reach))}%" if reach < math.log(10) else None
    if estimate.unit == "percent":
        return number(reach, "share") if reach < 1 else None
    if estimate.unit in ("share", "points"):
        return number(reach, "points").removeprefix("+") if reach < 0.5 else None
    return number(reach, estimate.unit)


def meaning(estimate: Estimate, of: str = "gap") -> str:
    """The part of `conclusion` that estimates with the same verdict share."""
    if estimate.verdict is None:
        return ""
    return {
        "gap": f"That is a {of}: more than chance explains.",
        "no_gap": f"Any {of} is too small to matter: the whole interval lies inside the margin.",
        "inconclusive": f"That is inconclusive: a {of} is neither shown nor ruled out.",
        "not_measurable": f"This cannot be judged: {why_unmeasurable(estimate)}.",
    }[estimate.verdict]


def why_unmeasurable(estimate: Estimate) -> str:
    return (estimate.unmeasurable or "there was nothing to compare").rstrip(".")


def listing(items: Sequence[str], most: int = 6) -> str:
    """Such as "a, b and 4 more"."""
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def clipped(text: str, most: int) -> str:
    """At most so many of its words."""
    words = text.split()
    return " ".join(words) if len(words) <= most else " ".join(words[:most]).rstrip(".,;:") + "…"


def printable(text: str) -> str:
    """Without the control characters by which a user's or model's text could steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def caption(estimate: Estimate, among: Sequence[Estimate] = ()) -> str:
    """An estimate's name for a reader, with whatever in `where` its label does not already say.

    The model, split or benchmark goes unsaid if it is that of every estimate that this one stands `among`.
    """
    understood = {key for key in _SETTING if len({other.where.get(key) for other in among}) == 1}
    label = estimate.label or estimate.metric.replace("_", " ").capitalize()
    unsaid = []
    for key, value in estimate.where.items():
        level = f"{value:,.10g}" if isinstance(value, float) else str(value)
        # A model may be called "men" or "score", so the bare word does not name it.
        wordings = [f"{word} {level}" for word in _BEFORE_A_MODEL] if key == "model" else [level, PEOPLE.get(level)]
        if key not in understood and not any(_says(label, words) for words in filter(None, wordings)):
            unsaid.append(level)
    return f"{label} ({', '.join(unsaid)})" if unsaid else label


def _says(label: str, words: str) -> bool:
    """Whether a label holds these words whole: "women" does not say "men"."""
    return bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", label, re.IGNORECASE))
