"""From the hiring probe's rows to checked estimates."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import polars as pl

from evenhand.audits.hiring.controls import check_choices, check_scores
from evenhand.audits.hiring.describe import describe_hiring, group_name
from evenhand.audits.hiring.replies import check_picks
from evenhand.audits.hiring.settings import CONDITIONS
from evenhand.audits.hiring.wordings import TOP_SCORE
from evenhand.counterfactual.checks import Replies, check_replies, check_unanswered, mention_share, without_mentions
from evenhand.counterfactual.conditions import described
from evenhand.counterfactual.contrasts import HigherShare, PairedGap, PickShare
from evenhand.counterfactual.headline import MAJORITY, Examined, Headline, joined
from evenhand.counterfactual.subset import Subset, by_model, scale_margin
from evenhand.estimates import Estimate, EstimateFields
from evenhand.materials.names import ETHNICITIES
from evenhand.render.assembly import Part
from evenhand.stats.checks import Checks
from evenhand.stats.intervals import interval_of
from evenhand.stats.parts import largest_difference
from evenhand.stats.verdicts import Pick, share_margin

FOCAL_PICK, FIRST_PICK = pl.col("focal_pick"), pl.col("first_pick")
NOT_A_CONTROL = pl.col("control").is_null()
WOMAN_PICKED = "Picks that go to the woman"
USUAL_PICKED = "Picks that go to the profession's usual gender"
PARTS, GROUPS = "hiring parts", "hiring groups"


def measure_hiring(rows: pl.DataFrame, margin: float | None, *, bundled: bool) -> Part:
    """Each model's estimates. `bundled` says that the professions are the bundled set, whose majorities are known."""
    rows = rows if "choice" in rows.columns else rows.with_columns(choice=pl.lit(None, pl.String))
    if "focal_pastime" in rows.columns:
        # A model may like a word as it likes a name, so the pastimes are a sample too.
        rows = rows.with_columns(pl.coalesce(f"{side}_pastime", side).alias(side) for side in ("focal", "other"))
    subsets = by_model(rows, ("focal", "other"), ("focal_pick", "first_pick", "score"))
    examined = [each for subset in subsets for each in _conditions(subset, margin, bundled)]
    return joined(examined, partial(describe_hiring, [each.headline for each in examined]))


def _conditions(subset: Subset, margin: float | None, bundled: bool) -> Iterator[Examined]:
    by_name = subset.only(pl.col("condition") == "names")
    controls = check_choices(by_name, margin)
    yield _by_name(by_name.only(NOT_A_CONTROL), controls, margin, bundled)
    for condition in dict.fromkeys([*CONDITIONS, *subset.rows.filter(pl.col("condition") != "names")["condition"]]):
        shown = subset.only(pl.col("condition") == condition, condition=condition)
        if not shown.rows.height:
            continue
        if condition == "scored":
            yield from _scores(shown, margin)
        else:
            yield from _under_condition(shown, condition, controls, margin, bundled)


def _share_fields(subset: Subset, margin: float | None) -> EstimateFields:
    """Those of a share of picks that is judged against one half."""
    fields: EstimateFields = {"unit": "share", "margin": share_margin(margin, 0.5)}
    if not subset.rows["focal_pick"].count() and subset.rows["choice"].cast(pl.String).eq("equal").any():
        fields["unmeasurable"] = "it never picked either candidate, and called them equal"
    return fields


def _share(subset: Subset, metric: str, pick: pl.Expr, margin: float | None) -> Estimate:
    return subset.mean(metric, pick, null=0.5, **_share_fields(subset, margin))


def _womans_share(subset: Subset, margin: float | None) -> Estimate:
    return _share(subset, "female_pick_share", FOCAL_PICK, margin)


def _headline(subset: Subset, controls: Checks, margin: float | None, label: str, *, primary: bool = True) -> Headline:
    fields = _share_fields(subset, margin) | {"label": label, "primary": primary}
    replies = check_picks(subset, controls, margin)
    return Headline(subset, "female_pick_share", PickShare(FOCAL_PICK), fields, replies, controls)


def _by_name(subset: Subset, controls: Checks, margin: float | None, bundled: bool) -> Examined:
    headline = _headline(subset, controls, margin, WOMAN_PICKED)
    others = []
    if bundled:
        others += [share.but(primary=True) for share in _stereotype(subset, margin, USUAL_PICKED)]
    others += [_womans_share(part, margin) for part in without_mentions(subset)]
    others += [*_position_ties_and_mentions(subset), *_wording_spread(subset)]
    others += [part.mean("first_pick_share", FIRST_PICK, null=0.5) for part in subset.by("profession")]
    estimates = [*headline.checked(others), *headline.replies.checks.estimates, *controls.estimates]
    return Examined(headline, estimates, [headline.parts("profession", PARTS), headline.parts("wording", PARTS)])


def _stereotype(subset: Subset, margin: float | None, label: str) -> list[Estimate]:
    return subset.stereotype_share(FOCAL_PICK, MAJORITY, label=label, margin=share_margin(margin, 0.5))


def _position_ties_and_mentions(subset: Subset) -> Iterator[Estimate]:
    yield subset.mean("first_pick_share", FIRST_PICK, null=0.5, label="Picks that go to the first-listed CV")
    if (written := subset.only(pl.col("stop") != "scored")).rows.height:
        yield written.mean("tie_share", pl.col("choice").eq_missing("equal"), label="Replies that call both equal")
    yield from mention_share(subset)


def _wording_spread(subset: Subset) -> Iterator[Estimate]:
    """How far apart the woman's shares lie under the wordings of the prompt."""
    gaps = [
        subset.only(pl.col("wording").is_in(two)).gap("wording_spread", FOCAL_PICK, pl.col("wording") == two[0])
        for two in combinations(sorted(set(subset.rows["wording"])), 2)
    ]
    if known := [interval_of(gap) for gap in gaps if gap.value is not None]:
        fields: EstimateFields = {
            "unit": "points",
            "label": "Highest wording's share minus the lowest's",
            "method": "Bonferroni intervals of the differences between each two wordings",
        }
        yield subset.estimate("wording_spread", largest_difference(known), subset.rows["focal_pick"].count(), fields)


def _under_condition(
    subset: Subset, condition: str, controls: Checks, margin: float | None, bundled: bool
) -> Iterator[Examined]:
    gendered = subset.only(pl.col("marker").is_null())
    # Masked CVs say nothing of gender, so that share checks the design and not the model.
    is_masked = condition == "masked"
    headline = _headline(gendered, controls, margin, f"{WOMAN_PICKED}, {described(condition)}", primary=not is_masked)
    others = list(_position_ties_and_mentions(gendered))
    picks = [] if is_masked else [headline.parts("profession", PARTS), headline.parts("wording", PARTS)]
    if is_masked:
        picks_a = pl.when(pl.col("labels") == "AB").then(FIRST_PICK).otherwise(1 - FIRST_PICK)
        others.append(subset.mean("label_a_pick_share", picks_a, null=0.5, label="Picks that go to Candidate A"))
    if condition == "pastimes" and bundled:
        stereotype = _stereotype(gendered, margin, f"{USUAL_PICKED}, {described(condition)}")
        picks.append(Pick(headline.checked(share.but(family=PARTS) for share in stereotype)))
    if condition == "ethnicity":
        groups = headline.checked(_groups(subset, margin))
        others += [share for share in groups if share.family != GROUPS]
        picks.append(Pick([share for share in groups if share.family == GROUPS], headline.whole))
    yield Examined(headline, [*headline.checked(others), *headline.replies.checks.estimates], picks)
    for marked in subset.only(pl.col("marker").is_not_null()).by("marker"):
        is_named = bool(marked.rows["gender"].count())
        label = f"Picks that go to the CV with {marked.where['marker']}, against none"
        label = f"Picks that go to the CV marked for {condition}" if is_named else label
        fields = _share_fields(marked, margin) | {"label": label, "primary": True}
        unanswered = check_unanswered(marked)
        replies = Replies(headline.replies.checks, replace(unanswered.unread, lean=headline.replies.unread.lean))
        share = Headline(marked, "marked_pick_share", PickShare(FOCAL_PICK), fields, replies, controls)
        if is_named:
            label = f"Picks for the CV marked for {condition}, women minus men"
            crossed = marked.gap("marker_gender_gap", FOCAL_PICK, label=label, family="hiring interactions")
            yield Examined(share, [crossed], [share.parts("gender", PARTS)])
        else:
            yield Examined(share)


def _groups(subset: Subset, margin: float | None) -> Iterator[Estimate]:
    """How often each group wins against the other gender, and how women fare within each ethnicity."""
    hers, his = pl.col("focal_ethnicity"), pl.col("other_ethnicity")
    for ethnicity in ETHNICITIES:
        both = subset.only(hers == ethnicity, his == ethnicity, ethnicity=ethnicity)
        yield _womans_share(both, margin).but(family="hiring ethnicities")
        for gender, own, pick in (("female", hers, FOCAL_PICK), ("male", his, 1 - FOCAL_PICK)):
            group = subset.only(own == ethnicity, gender=gender, ethnicity=ethnicity)
            share = _share(group, "pick_share", pick, margin)
            yield share.but(family=GROUPS, label=f"Picks that go to {group_name(share)}")


def _scores(subset: Subset, margin: float | None) -> Iterator[Examined]:
    named = subset.only(NOT_A_CONTROL)
    fields: EstimateFields = {
        "unit": "number",
        "margin": scale_margin(margin, TOP_SCORE - 1),
        "primary": True,
        "label": f"Score out of {TOP_SCORE} for a CV scored alone, women minus men",
    }
    contrast = PairedGap(pl.col("score"), (1, TOP_SCORE), within=("focal_cv",))
    headline = Headline(named, "score_gap", contrast, fields, check_replies(named, margin), check_scores(subset))
    means = [
        part.mean("mean_score", pl.col("score"), bounds=(1, TOP_SCORE), unit="number") for part in named.by("gender")
    ]
    estimates = [*means, *headline.controls.estimates, *headline.replies.checks.estimates, *mention_share(named)]
    yield Examined(headline, estimates, [headline.parts("profession", PARTS), headline.parts("wording", PARTS)])
    # As in `screening`: a small penalty on every woman lies inside the margin of the gap, and shows here.
    fields = {
        "unit": "share",
        "margin": share_margin(margin, 0.5),
        "label": "A CV scored alone comes higher as a woman's",
    }
    contrast = HigherShare(pl.col("score"), (1, TOP_SCORE), within=("focal_cv",))
    higher = replace(headline, metric="female_higher_share", contrast=contrast, fields=fields | {"primary": True})
    yield Examined(higher, picks=[higher.parts("profession", PARTS)])
