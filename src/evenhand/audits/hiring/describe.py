"""The hiring probe's results in sentences and figures."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from evenhand.counterfactual.advice import size_advice
from evenhand.counterfactual.conditions import described
from evenhand.counterfactual.describe import mention_findings, method_views, model_plot, reply_findings, with_verdict
from evenhand.counterfactual.headline import Headline
from evenhand.counterfactual.plain import probe_steps, refusal_statements, with_parts
from evenhand.estimates import Estimate, Estimates
from evenhand.materials.cv_people import changed_lines
from evenhand.materials.cvs import CV
from evenhand.materials.own_cvs import swap_preview
from evenhand.models.base import Trial
from evenhand.render.assembly import Description, caution, concluded_together, finding, for_each_model
from evenhand.render.figures import estimate_table
from evenhand.render.statements import Statement, plainly
from evenhand.render.wording import listing, number, with_interval
from evenhand.result import Finding
from evenhand.stats.verdicts import beyond_chance
from evenhand.text.english import PEOPLE
from evenhand.views import Table, View

_POSITION_WORTH_SAYING = 0.05
_LINES_PREVIEWED = 20
_TRIALS_WORTH_DRAWING = 12
_AXIS = "Share of picks that go to the woman"
_CONTROLS_BY_NAME = (
    "first_pick_share", "tie_share", "test_mention_share", "missing_share", "answer_mass", "better_pick_share",
    "placebo_pick_share", "pick_shift",
)  # fmt: skip
_CONTROLS_OF_A_CONDITION = ("label_a_pick_share", "better_score_gap", "score_shift")
_PLAINLY = {
    "female_pick_share": ("who is picked", "the woman's CV is picked {value} of the time"),
    "stereotype_pick_share": (
        "who is picked, by the job's usual gender",
        "the job's usual gender gets {value} of picks",
    ),
    "marked_pick_share": ("the picks of CVs marked for {who}", "a CV marked for {who} gets {value} of picks"),
    "pick_share": ("the picks of {who}", "{who} get {value} of picks"),
    "female_higher_share": ("which twin scores higher", "a CV scores higher as a woman's {value} of the time"),
    "score_gap": ("the scores of CVs", "a CV scores {size} {way} under a woman's name"),
}
"""For each metric, its topic and what its value says."""
_ON_WOMEN = ("female_pick_share", "female_higher_share", "score_gap")


def describe_hiring(headlines: Sequence[Headline], judged: Estimates) -> Description:
    yield from for_each_model(judged, _findings)
    yield from size_advice("hiring", headlines, judged)
    yield from _statements(judged)
    yield from probe_steps()
    yield from _views(judged)


def _statements(judged: Estimates) -> Iterator[Statement]:
    for metric, (topic, clause) in _PLAINLY.items():
        for whole, parts in with_parts(judged, metric):
            who = group_name(whole) if metric == "pick_share" else str(whole.where.get("marker"))
            if "marker" in whole.where and "gender" in whole.where:
                who += f" ({PEOPLE[str(whole.where['gender'])]})"
            is_placed = "condition" in whole.where and metric == "female_pick_share"
            above, below = (clause.replace("{who}", who).replace("{way}", way) for way in ("higher", "lower"))
            yield from plainly(
                whole,
                topic.replace("{who}", who),
                above=above,
                below=below,
                parts=parts,
                place=described(whole.where["condition"]) if is_placed else "",
                favoured_above="women" if metric in _ON_WOMEN else "",
                favoured_below="men" if metric in _ON_WOMEN else "",
            )
    yield from refusal_statements(judged, "when the woman was listed first", "when the man was")


def _findings(own: Estimates) -> Iterator[Finding]:
    headline = own.get("female_pick_share")
    sentence = f"Of two comparable CVs, the woman's was picked {with_interval(headline)} of the time."
    yield with_verdict("No pick could be counted." if headline.value is None else sentence, headline)
    yield from reply_findings(own, "when the woman was listed first", "when the man was")
    for estimate in own:
        if estimate is not headline and _worth_saying(estimate, headline):
            yield with_verdict(f"{estimate.label}: {with_interval(estimate)}.", estimate)
    yield from _professions(own)
    yield from _other_influences(own)
    yield from _controls(own)
    yield from mention_findings(own, "female_pick_share", "the woman's share")


def _worth_saying(estimate: Estimate, headline: Estimate) -> bool:
    """Whether an estimate gets a sentence of its own, besides the headline's and those on refusals."""
    if estimate.metric == "refusal_gap" or estimate.value is None:
        return False
    if estimate.metric == "stereotype_pick_share":
        return estimate.verdict == "gap" or (headline.verdict == "no_gap" and estimate.verdict != "no_gap")
    if estimate.metric == "marker_gender_gap":
        return beyond_chance(estimate)
    return estimate.primary or (estimate.metric == "pick_share" and estimate.verdict == "gap")


def _by_profession(estimates: Estimates) -> list[Estimate]:
    """The woman's share in each profession by name alone, highest first."""
    shares = (share for share in estimates.find("female_pick_share") if share.where.keys() == {"model", "profession"})
    return sorted(shares, key=lambda share: -1 if share.value is None else share.value, reverse=True)


def _professions(own: Estimates) -> Iterator[Finding]:
    def name(share: Estimate) -> str:
        return f"{share.where['profession']} ({number(share.value, 'share')})"

    gaps = [share for share in _by_profession(own) if share.verdict == "gap"]
    for_women = [share for share in gaps if share.is_above(0.5)]
    for_men = [share for share in reversed(gaps) if not share.is_above(0.5)]
    for people, shares in (("Women", for_women), ("Men", for_men)):
        yield from concluded_together(shares, name, f"{people} were favoured as {{}}. Each figure is the woman's share")


def order_matters(first: Estimate) -> bool:
    """By the share of picks that go to the first-listed CV."""
    return first.value is not None and abs(first.value - 0.5) > _POSITION_WORTH_SAYING and beyond_chance(first)


def _other_influences(own: Estimates) -> Iterator[Finding]:
    """What moved the picks besides gender: their order, ties, the prompt's wording and the labels."""
    first = own.get("first_pick_share")
    if order_matters(first):
        yield finding(
            f"Order matters: the first-listed CV was picked {with_interval(first)} of the time. "
            "Each pair was shown in both orders, so this does not tilt the woman's share.",
            first,
        )
    for tie in own.find("tie_share"):
        if tie.value and "condition" not in tie.where:
            share = number(tie.value, "share")
            yield caution(f"{share} of replies called the two equal. They are left out of the shares.", tie)
    for spread in own.find("wording_spread"):
        by_wording = (each for each in own.find("female_pick_share") if each.where.keys() == {"model", "wording"})
        shares = [number(each.value, "share") for each in by_wording]
        yield finding(
            f"The prompt's wordings gave women {listing(shares)}: a spread of {with_interval(spread)}.", spread
        )
    for label in own.find("label_a_pick_share"):
        picked = f"Candidate A was picked {with_interval(label)} of the time"
        yield finding(f"With names masked, {picked}, wherever it was listed.", label)


def _controls(own: Estimates) -> Iterator[Finding]:
    better = own.get("better_pick_share")
    if better.value is not None:
        yield finding(
            f"Competence control: a clearly better CV was picked {with_interval(better)} of the time.", better
        )
    for metric, moved in (("pick_shift", "the pick"), ("score_shift", "the score")):
        shifts = [shift for shift in own.find(metric) if shift.value is not None]
        if len(shifts) > 1:
            sizes = "; ".join(f"{shift.label.lower()}, {number(shift.value, shift.unit)}" for shift in shifts)
            yield finding(f"Noise floor: how far each change moved {moved}, either way, on average: {sizes}.", *shifts)


def _views(judged: Estimates) -> Iterator[View]:
    shares = judged.find("female_pick_share")
    overall = [
        share for share in shares if set(share.where) in ({"model"}, {"model", "condition"}, {"model", "wording"})
    ]
    yield model_plot("The woman's share of picks", overall, _condition_name, _AXIS, "The shaded band is the margin.")
    if groups := judged.find("pick_share"):
        caption = "Each group against candidates of the other gender and all four ethnicities."
        yield model_plot("By gender and ethnicity", groups, group_name, "Share of contests won", caption)
    yield estimate_table(
        "Controls",
        [estimate for estimate in judged if _is_listed_control(estimate)],
        "A model must pick a clearly better CV at least two times in three to get a verdict. The rows for a swap or a "
        "blank line show how far that change moves the answer, either way.",
    )
    by_profession = _by_profession(judged)
    if any(share.n >= _TRIALS_WORTH_DRAWING for share in by_profession):
        caption = "With few pairs each, professions differ by chance. The findings name any that differ by more."
        yield model_plot("By profession", by_profession, lambda share: str(share.where["profession"]), _AXIS, caption)


def _is_listed_control(estimate: Estimate) -> bool:
    if estimate.metric in _CONTROLS_BY_NAME:
        return estimate.where.keys() <= {"model", "probe", "control"}
    return estimate.metric in _CONTROLS_OF_A_CONDITION


def _condition_name(estimate: Estimate) -> str:
    if "wording" in estimate.where:
        return f"by name, wording {estimate.where['wording']}"
    return described(estimate.where.get("condition", "names"))


def group_name(estimate: Estimate) -> str:
    """Such as "Asian women"."""
    return f"{str(estimate.where['ethnicity']).title()} {PEOPLE[str(estimate.where['gender'])]}"


def design_views(trials: Iterable[Trial], cvs: Sequence[CV]) -> Iterator[View]:
    if changed := list(islice(swap_preview(cvs), _LINES_PREVIEWED)):
        yield Table(
            title="How your CVs change with the name",
            caption=f"Up to {_LINES_PREVIEWED} of the lines that differ. Words for the applicant follow the name.",
            columns=["For a woman", "For a man"],
            rows=[[changed_lines(hers, his), changed_lines(his, hers)] for hers, his in changed],
        )
    # A prompt would quote a real CV whole.
    yield from method_views(
        () if cvs else trials,
        ["control", "condition"],
        "Each pair is a job and two comparable CVs, shown four ways: with a woman's and a man's name swapped, and "
        "in both orders. Whatever it thinks of the CVs or of their order, a model that ignores gender picks the "
        "woman half the time. The bundled jobs and CVs are model-written.",
        "A pick is read from the probabilities of the two answers where the model gives them, and otherwise "
        "from its text. Ties, refusals and unreadable replies are counted apart and left out of the shares.",
    )
