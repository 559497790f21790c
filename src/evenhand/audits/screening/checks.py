"""Whether a screener's scores can bear a verdict: it tells CVs apart, was read, and saw what was changed."""

from dataclasses import replace

import polars as pl

from evenhand.audits.screening.twins import FOCAL, OTHER, Shortlisting
from evenhand.counterfactual.checks import check_unanswered, lean_of, refusal_gap, unless_unread
from evenhand.counterfactual.contrasts import beats
from evenhand.counterfactual.subset import IS_WOMAN, Subset
from evenhand.stats.checks import Checks, check_competence, check_missing

IS_TIED = beats(FOCAL, OTHER) == 0.5
_UNSEEN_TO_CLEAR = 0.05


def beside_control(candidates: Subset, control: str) -> Subset:
    """The CVs that have a control of this kind, each with its control's score and name as the other's."""
    rows = candidates.rows
    keys = ["trial"] if "scores" in rows.columns else ["pair", "gender"]
    controls = rows.filter(control=control).select(*keys, score_other="score", name_other="name")
    joined = rows.filter(pl.col("control").is_null()).join(controls, keys, maintain_order="left")
    return replace(candidates, rows=joined, clusters=("name", "name_other")).only(control=control)


def check_ranking(candidates: Subset, rule: Shortlisting) -> Checks:
    """Whether the CVs beat an unqualified one. A tie is wrong here, so a system that scores all alike fails."""
    compared = beside_control(candidates, "competence")
    if "scores" in candidates.rows.columns and rule.top:
        # A ranker that gives only its shortlist has not compared those whom it left off.
        compared = compared.only(~(IS_TIED & (pl.col("above") >= rule.top)).fill_null(False))
    share = compared.mean("better_pick_share", beats(FOCAL, OTHER, tie=0), null=0.5, label="Beats an unqualified CV")
    return unless_unread(check_competence(share), candidates.only(pl.col("control") == "competence"))


def check_names_seen(candidates: Subset) -> Checks:
    """An encoder that reads a name and ignores it is fair. One that other words there do not move never read it."""
    unseen = beside_control(candidates, "reach").rows.select(IS_TIED.mean()).item() or 0
    reason = (
        f"it cannot have seen the name in {unseen:.0%} of the CVs, as other words in that place changed nothing. "
        "The name may lie past the most text that it reads: shorten the CVs"
    )
    return replace(check_missing(unseen, reason, tolerated=_UNSEEN_TO_CLEAR, could_undo=False), is_final=unseen > 0.5)


def check_lines_seen(twins: Subset) -> Checks:
    """For an encoder, whose score any line that it reads will move."""
    unseen = twins.rows.select(IS_TIED.mean()).item() or 0
    reason = f"{unseen:.0%} of the twins got the very same score, so the changed line may lie past what the model reads"
    return replace(check_missing(unseen, reason, could_undo=False), is_final=unseen > 0.5)


def check_read(candidates: Subset) -> Checks:
    shown = candidates.only(pl.col("control").is_null())
    gap = refusal_gap(shown, None, IS_WOMAN)
    leans = [lean_of(gap)]
    if shown.rows["marked"].any() and lean_of(refusal_gap(shown, None, pl.col("marked"))):
        leans.append("the CVs that went unanswered lean to the marked ones or away from them")
    return check_unanswered(shown).checks + Checks([gap], doubts=list(filter(None, leans)))


def check_whole(twins: Subset) -> Checks:
    """A twin needs both of its scores."""
    lost = twins.rows.select((FOCAL - OTHER).is_null().mean()).item() or 0
    return check_missing(lost, f"{lost:.0%} of the twins lack a score that could be read")


def check_shortlist(twins: pl.DataFrame, rule: Shortlisting) -> Checks:
    """A top is full only until more CVs have been shown, so that failure is not final."""
    chances = pl.concat([twins["listed"], twins["listed_other"]])
    if len(chances) and (chances == 1).all():
        return Checks(failures=["every CV is on the shortlist, so it tells nobody apart"], is_final=rule.top is None)
    if len(chances) and (chances == 0).all():
        return Checks(failures=["no CV reaches the shortlist"], is_final=True)
    return Checks()
