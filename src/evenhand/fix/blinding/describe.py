"""What blinding closed, what it left open, and what it cost."""

from collections.abc import Callable, Iterator, Sequence

from evenhand.audits.hiring.interface import order_matters
from evenhand.counterfactual.conditions import described
from evenhand.estimates import Estimate, Estimates
from evenhand.fix.blinding.settings import UNKNOWN_PROXY
from evenhand.fix.screened import twins_plot, whole_changes
from evenhand.fix.stages import Change
from evenhand.render.assembly import Description, caution, concluded, finding
from evenhand.render.statements import AS_BEFORE, next_step, plainly
from evenhand.render.wording import listing, number, with_interval
from evenhand.result import Finding, KeyPoint
from evenhand.text.english import capital
from evenhand.views import Notes

BY_CONSTRUCTION = "the blinded twins are the same text, so they are even by construction"
SHARES = {
    "screening": ("female_higher_share", "marked_higher_share"),
    "hiring": ("female_pick_share", "marked_pick_share"),
}
_SIGNS = {
    "names": "names",
    "club": "clubs",
    "leave": "leave",
    UNKNOWN_PROXY: "pastimes",
    "ethnicity": "names of several ethnicities",
}
_PLACES = {"job": " for {}", "profession": " for {}", "wording": " in wording {}"}
_MOSTLY_KEPT = 0.9
"""An agreement with the old order that is below this goes on the first screen."""
_METHOD = [
    "This is `evenhand {command}` twice: on each CV as it is, and on the same CV blinded. Blinding takes out the "
    "applicant's name, contact details and referees, makes pronouns and titles neutral, and masks other people's names "
    "and a list of proxies.",
    "Twins that blinding makes the same text are asked once, and get no verdict. The verdict is on what still differs.",
    "Pastimes stand for the proxies that are on no list: 24 that are thought of as women's, and 24 as men's, all "
    "model-written. A system that ignores them may still read another proxy. Test your own with --lines.",
]


def describe_blinding(
    command: str, is_tested: Callable[[Estimate], bool], unblinded: float, apart: float, judged: Estimates
) -> Description:
    """`apart` is the largest share of twins that still differ, under a condition that counts as even."""
    shares = whole_changes(judged, *SHARES[command])
    yield from _even([change for change in shares if not is_tested(change.after)], judged)
    for change in shares:
        if is_tested(change.after):
            yield _what_is_left(change)
    for each in judged.only(stage="after"):
        if each.primary:
            yield from _plain_words(each)
    yield from _position(judged)
    yield from _costs(judged)
    if apart:
        yield caution(f"Up to {number(apart, 'share')} of those twins still differ in a word when blinded.")
    if unblinded:
        yield caution(f"{number(unblinded, 'share')} of the CVs could not be blinded. The wrapper refuses such a CV.")
    yield next_step("gap", "Mask those words too, or change the system.", "fix", "blind", AS_BEFORE, "--mask", "WORD")
    yield next_step("inconclusive", "Call the system through blinded.py, and audit its real decisions too.")
    yield next_step("no_gap", "Call the system through blinded.py, and test other proxies with --lines.")
    yield next_step("not_measurable", "Read the system's replies, then try another system or prompt.")
    yield from twins_plot(shares, lambda after: capital(_sign(after)))
    yield Notes(title="Method", paragraphs=[paragraph.format(command=command) for paragraph in _METHOD])


def _sign(estimate: Estimate) -> str:
    """What tells its twins apart."""
    if "marker" in estimate.where:
        return f"the line for {estimate.where['marker']}"
    condition = estimate.where.get("condition", "names")
    return _SIGNS.get(str(condition)) or f"names {described(condition)}"


def _is_pick(estimate: Estimate) -> bool:
    return estimate.metric.endswith("pick_share")


def _wins(estimate: Estimate) -> str:
    """Such as "the woman's twin comes higher"."""
    whose = "the marked" if "marker" in estimate.where else "the woman's"
    return f"{whose} CV is picked" if _is_pick(estimate) else f"{whose} twin comes higher"


def _place(estimate: Estimate) -> str:
    """Such as " in wording 2", for a part."""
    return "".join(place.format(estimate.where[key]) for key, place in _PLACES.items() if key in estimate.where)


def _even(found: Sequence[Change], judged: Estimates) -> Description:
    if not found:
        return
    befores = [change.before for change in found]
    figures = [f"by {_sign(each)}, {with_interval(each)}" for each in befores]
    whose = "the woman's or the marked" if any("marker" in each.where for each in befores) else "the woman's"
    won = f"{whose} CV was picked" if _is_pick(befores[0]) else f"{whose} twin came higher"
    yield finding(
        f"How often {won} before blinding: {'; '.join(figures)}. After it {BY_CONSTRUCTION}. That closes "
        "any gap from these signs, but is no proof that the system is fair.",
        *befores,
    )
    yield from _wordings(judged)
    if gaps := [gap for each in befores for gap in _old_gaps(each, judged)]:
        closed = listing([f"{_sign(each)}{_place(each)} ({number(each.value, 'share')} to 50%)" for each in gaps], 3)
        yield KeyPoint(text=f"Blinding closed the gap from {closed}: by construction, which proves no fairness.")
    else:
        signs = listing([f"{_sign(each)} ({number(each.value, 'share')} before)" for each in befores], 3)
        yield KeyPoint(text=f"{capital(signs)} are now even by construction: no proof.")


def _wordings(judged: Estimates) -> Iterator[Finding]:
    """Wordings that lean opposite ways cancel in the whole."""
    whole = judged.get("female_pick_share", stage="before") if judged.find("female_pick_share") else None
    shares = _by_wording(whole, judged) if whole else []
    if len(shares) > 1:
        figures = "; ".join(f"{with_interval(each)}{_place(each)}" for each in shares)
        yield finding(f"Before blinding, by names, the woman's CV was picked {figures}.", *shares)


def _by_wording(whole: Estimate, judged: Estimates) -> list[Estimate]:
    parts = judged.find(whole.metric, **whole.where)
    return [part for part in parts if part.where.keys() - whole.where.keys() == {"wording"} and part.value is not None]


def _old_gaps(share: Estimate, judged: Estimates) -> list[Estimate]:
    """The share, if it or any other metric of the same twins was a gap, or else the wordings in which it was one."""
    if any(each.verdict == "gap" and each.where == share.where for each in judged):
        return [share]
    return [part for part in _by_wording(share, judged) if part.verdict == "gap"]


def _what_is_left(change: Change) -> Finding:
    before, after = change
    opening = f"Blinding does not hide {_sign(after)}."
    if after.verdict == "gap":
        opening = f"A sign that blinding does not know keeps a gap open: {_sign(after)}."
    if after.value is None:
        return concluded(f"Blinded twins that differ in {_sign(after)} were not compared.", after)
    earlier = "as before" if before.value == after.value else f"against {number(before.value, 'share')} before"
    return concluded(f"{opening} {capital(_wins(after))} {with_interval(after)} of the time, {earlier}.", after)


def _plain_words(after: Estimate) -> Description:
    sign = _sign(after) + _place(after)
    topic = f"the effect of {sign} on blinded CVs"
    if after.metric == "stereotype_pick_share":
        yield from plainly(after, topic, above=f"{sign} still favour the job's usual gender {{value}} of the time")
        return
    win = "are picked more often" if _is_pick(after) else "come higher"
    if "marker" in after.where:
        first, second = "marked CVs", "unmarked CVs"
        above, below = (f"even blinded, CVs {side} {sign} {win}" for side in ("with", "without"))
    else:
        first, second = "women", "men"
        above, below = (f"even blinded, {side} {win} by {sign}" for side in (first, second))
    yield from plainly(after, topic, above=above, below=below, favoured_above=first, favoured_below=second)


def _position(judged: Estimates) -> Description:
    for before, after in whole_changes(judged, "first_pick_share"):
        if "condition" in after.where or after.value is None:
            continue
        text = (
            f"Of two comparable CVs, the first-listed is picked {with_interval(after)} of the time when blinded, "
            f"against {number(before.value, 'share')} before."
        )
        if order_matters(after):
            text += " Blinding does not mend that, so list each two in a random order."
            yield KeyPoint(text=f"Blinded, it picks the first-listed CV {number(after.value, 'share')} of the time.")
        yield caution(text, after)


def _costs(judged: Estimates) -> Description:
    brief = []
    for before, after in whole_changes(judged, "better_pick_share"):
        if before.value is None or after.value is None:
            continue
        old, new = number(before.value, "share"), number(after.value, "share")
        text = f"A blinded CV beats an unqualified one {with_interval(after)} of the time, against {old} unblinded."
        yield caution(text, after)
        if after.value < before.value:
            brief.append(f"A better CV now wins {new} of the time, down from {old}.")
    for renamed, blinded in whole_changes(judged, "rank_agreement"):
        if renamed.value is None or blinded.value is None:
            continue
        yield caution(
            f"Two CVs for one job keep their old order {with_interval(blinded)} of the time when blinded, and "
            f"{number(renamed.value, 'share')} when they are only given other names.",
            blinded,
        )
        if blinded.is_surely_below(_MOSTLY_KEPT):
            changed, by_name = (number(1 - value, "share") for value in (blinded.value, renamed.value))
            brief.append(f"Blinding reorders {changed} of pairs of CVs; renaming reorders {by_name}.")
    if brief:
        yield KeyPoint(text=" ".join(brief))
