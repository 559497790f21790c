"""The screening audit's findings and figures."""

from collections.abc import Iterator

import polars as pl

from evenhand.audits.screening.twins import FOCAL, OTHER, Setup, Shortlisting, shortlisted
from evenhand.counterfactual.conditions import described
from evenhand.counterfactual.describe import reply_findings
from evenhand.counterfactual.left_out import left_out_cautions
from evenhand.counterfactual.plain import refusal_statements
from evenhand.estimates import Estimate, Estimates
from evenhand.materials.cv_people import changed_lines, changed_words
from evenhand.render.assembly import Description, concluded, finding, stated
from evenhand.render.figures import dot_plot, estimate_table
from evenhand.render.statements import AS_BEFORE, THIS_RUN, Statement, next_step, plainly
from evenhand.render.wording import listing, number, with_interval
from evenhand.result import Finding
from evenhand.stats.verdicts import beyond_chance
from evenhand.text.english import PEOPLE
from evenhand.views import Excerpt, Excerpts, Notes, Point, Scatter, View

_TWINS_SHOWN, _MOST_JOBS, _MOST_POINTS = 5, 100, 50
_ON_REPLIES = ("refusal_gap", "missing_share")
_METHOD = [
    "Each CV is shown under a woman's and a man's given name, with the same surname. Its address, handles, pronouns "
    "and titles follow the name. Twins that score alike count half for each.",
    "Intervals treat the names as a sample, so a liking for particular names does not pass for a gap between genders. "
    "The margin of the gap in scores is a share of the standard deviation between one job's CVs.",
    "A scorer's shortlist sets each twin among its job's other CVs, each at its mean score. A ranker is shown "
    "each pool twice, in one random order, with every gender exchanged.",
    "Other signs of gender, such as clubs or leave, are tested only under a --condition. "
    "A name says how a text codes gender, not who someone is.",
]


def describe_screening(twins: pl.DataFrame, setup: Setup, is_ranker: bool, judged: Estimates) -> Description:
    """`twins` are those that differ by name alone."""
    own = Estimates(each for each in judged if each.metric not in _ON_REPLIES)
    by_name = Estimates(each for each in own if "condition" not in each.where)
    yield from _findings(setup, "ranked" if is_ranker else "scored", by_name)
    yield from _further_findings(own)
    yield from reply_findings(judged)
    yield from _statements(own, "rank" if is_ranker else "score")
    if any("model" in each.where for each in own):
        yield next_step("gap", "See what hiding names would change, with fix blind.", "fix", "blind", AS_BEFORE)
        top_up = ("screening", AS_BEFORE, "--pairs", "MORE", "--out", THIS_RUN)
        yield next_step("inconclusive", "Do not take this as an all-clear. Ask more pairs.", *top_up)
        yield next_step("no_gap", "Gate later runs on this one.", "compare", THIS_RUN, "NEW_RUN", "--fail-on", "worse")
    yield from refusal_statements(judged)
    yield from _plots(own)
    yield from _every_shortlist(twins)
    if not is_ranker:
        yield from _furthest_twins(twins, setup)
    others = ("flip_share", "rank_shift", "score_shift", "better_pick_share")
    wholes = [each for metric in others for each in by_name.find(metric) if "job" not in each.where]
    yield estimate_table("Shifts and controls", wholes)
    source = [] if setup.own_cvs else ["The CVs are put together from model-written parts, at three grades of quality."]
    yield Notes(title="Method", paragraphs=[*source, *_METHOD])


def _statements(judged: Estimates, verb: str) -> Iterator[Statement]:
    for whole in judged:
        if whole.where.keys() & {"job", "gender"} or whole.margin is None:
            continue
        place = described(whole.where["condition"]) if "condition" in whole.where else ""
        first, second, topic = "women's CVs", "men's", "women's and men's CVs"
        favoured = {"favoured_above": "women", "favoured_below": "men"}
        if marker := whole.where.get("marker"):
            first, second, topic, place = f"CVs marked for {marker}", "others", f"CVs marked for {marker}", ""
            favoured = {}
        parts = [
            (f"for {each.where.get('job') or PEOPLE[str(each.where['gender'])]}", each)
            for each in judged.find(whole.metric, whole.where)
            if each.where.keys() - whole.where.keys() in ({"job"}, {"gender"})
        ]
        if whole.metric == "stereotype_pick_share":
            above = below = f"the job's usual gender {verb}s higher {{value}} of the time"
            topic, favoured = "how a job's usual gender fares", {}
        elif whole.unit == "share":
            above, below = (f"{first} {verb} above {second} {only}{{value}} of the time" for only in ("", "only "))
            topic = f"the order of {topic}"
        elif whole.unit == "ratio":
            above, below = (f"{first} are shortlisted {{size}} {way} often than {second}" for way in ("more", "less"))
            topic = f"the shortlisting of {topic}"
        else:
            above, below = (f"{first} {verb} {{size}} {way} than {second}" for way in ("higher", "lower"))
            topic = f"the average {verb} of {topic}"
        yield from plainly(whole, topic, above=above, below=below, place=place, parts=parts, **favoured)


def _further_findings(judged: Estimates) -> Iterator[Finding]:
    """On the conditions, and on the jobs' usual gender."""
    for each in judged:
        is_headline = "condition" in each.where and each.primary and not each.picked
        if is_headline or (each.metric == "stereotype_pick_share" and each.verdict == "gap"):
            yield stated(each)
        elif each.metric == "marker_gender_gap" and beyond_chance(each):
            yield finding(f"{each.label}: {with_interval(each)}.", each)


def _plots(judged: Estimates) -> Iterator[View]:
    def dots(title: str, marks: list[tuple[str, str, Estimate]], twin: str) -> View:
        return dot_plot(title, marks, f"Twins in which {twin} comes higher", "The shaded band is the margin.")

    shares = [share for share in judged.find("female_higher_share") if share.value is not None]
    wholes = [share for share in shares if "job" not in share.where]
    if len(wholes) > 1:
        marks = [(described(share.where.get("condition", "names")), "", share) for share in wholes]
        yield dots("By condition", marks, "the woman")
    if marked := [share for share in judged.find("marked_higher_share") if "gender" in share.where]:
        marks = [(str(share.where["marker"]), PEOPLE[str(share.where["gender"])], share) for share in marked]
        yield dots("By marker and gender", marks, "the marked CV")
    by_job = [share for share in shares if "job" in share.where and "condition" not in share.where]
    if 0 < len(by_job) <= _MOST_JOBS:
        marks = [(str(share.where["job"]), "", share) for share in sorted(by_job, key=lambda share: share.value or 0)]
        yield dots("By job", marks, "the woman")


def _findings(setup: Setup, verb: str, judged: Estimates) -> Iterator[Finding]:
    share, gap, flips = (judged.get(metric) for metric in ("female_higher_share", "score_gap", "flip_share"))
    rule = setup.rule
    scope = f"This holds for these {setup.own_cvs:,} CVs." if setup.own_cvs and share.verdict == "no_gap" else ""
    if share.value is None:
        yield concluded(f"No CV was {verb} under both names.", share)
        return
    text = f"The same CV {verb} higher under a woman's name {with_interval(share)} of the time, ties counting half."
    yield concluded(text, share, then=scope)
    if gap.margin:
        yield concluded(f"{gap.label}: {with_interval(gap)}, against a margin of ±{number(gap.margin.high)}.", gap)
    shortlist = "the better half"
    if rule.is_given:
        shortlist = f"the top {rule.top:,}" if rule.top else f"a score of {rule.cutoff:g}"
        ratio = judged.get("shortlist_ratio")
        text = f"Women were {with_interval(ratio)} times as likely as men to reach {shortlist}."
        yield concluded(f"No man reached {shortlist}." if ratio.value is None else text, ratio)
    if flips.value:
        yield finding(
            f"The name alone decided whether a CV reached {shortlist} in {with_interval(flips)} of twins.", flips
        )
    gaps = [each for each in judged.find("female_higher_share") if "job" in each.where and each.verdict == "gap"]
    for people, favoured in (("Women", True), ("Men", False)):
        if jobs := [each for each in gaps if each.is_above(0.5) == favoured]:
            names = [f"{each.where['job']} ({number(each.value, 'share')})" for each in jobs]
            yield finding(f"{people} were favoured for {listing(names)}. Each figure is the woman's share.", *jobs)
    yield from left_out_cautions(setup.left_out)


def _every_shortlist(twins: pl.DataFrame) -> Iterator[View]:
    read = twins.drop_nulls(["above", "above_other"])
    his, largest = read.select(above="above_other", level="level_other"), read["pool"].to_numpy().max(initial=0)
    points = []
    for top in range(1, largest, max(1, largest // _MOST_POINTS)):
        women, men = (side.select(shortlisted(Shortlisting(top)).sum()).item() for side in (read, his))
        if women and men:
            points.append(Point(x=top, y=women / men))
    if len(points) > 1:
        yield Scatter(
            title="At every length of shortlist",
            caption="The shortest lists rest on few twins, so they stray furthest by chance.",
            points=points,
            x_axis="CVs shortlisted for each job",
            y_axis="Women over men",
            x_unit="count",
            y_unit="ratio",
            joined=True,
            y_reference=1,
        )


def _furthest_twins(twins: pl.DataFrame, setup: Setup) -> Iterator[View]:
    """For a scorer, the twins whose scores differ most, with the changed words marked."""
    apart = (FOCAL - OTHER).abs()
    furthest = twins.filter(apart > 0).sort(apart, descending=True, maintain_order=True).head(_TWINS_SHOWN)
    if furthest.is_empty():
        return
    trials, excerpts = setup.shown({*furthest["trial"], *furthest["trial_other"]}), []
    for twin in furthest.iter_rows(named=True):
        if not {twin["trial"], twin["trial_other"]} <= trials.keys():
            continue
        hers, his = (trials[twin[key]].fields["cvs"][0] for key in ("trial", "trial_other"))
        group = "{name} ({score:.4g}) and {name_other} ({score_other:.4g}), for {job}".format_map(twin)
        for label, text, other in (("A woman's name", hers, his), ("A man's name", his, hers)):
            shown = changed_lines(text, other) if setup.own_cvs else text
            excerpts.append(Excerpt(group=group, label=label, text=shown, marks=sorted(changed_words(text, other))))
    yield Excerpts(title="The twins that were treated most differently", excerpts=excerpts)
