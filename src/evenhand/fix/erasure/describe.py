"""The before and after of an erasure, in sentences and figures."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from evenhand.audits.embeddings.interface import METHOD, Association, call_findings, effects_plot, words_table
from evenhand.estimates import Estimate, Estimates
from evenhand.fix.erasure.methods import METHODS
from evenhand.fix.erasure.search import CVSearch
from evenhand.fix.erasure.tasks import DownstreamTask
from evenhand.fix.screened import is_whole, twins_plot, whole_changes
from evenhand.fix.stages import STAGES, Change, change_plot, changes, outcome_findings
from evenhand.render.assembly import Description, caution, finding
from evenhand.render.statements import next_step, plainly
from evenhand.render.wording import INTERVAL, listing, number, with_interval
from evenhand.result import Finding, KeyPoint
from evenhand.text.english import capital
from evenhand.vectors.embedder import Embedder
from evenhand.views import Cell, Notes, Table

_CHANCE = 0.5
_PROBES: dict[Cell, str] = {
    "linear": "a linear classifier",
    "nonlinear": "a nonlinear classifier",
    "linear_retrained": "a linear classifier trained on new words",
}
_PROBING = (
    "Each probe guesses the gender of names and gendered job nouns that the eraser never saw, half of them female. The "
    "linear probe (logistic regression) and the nonlinear one (a Gaussian-kernel SVM) are trained on the words that "
    "the eraser was fitted on, where LEACE leaves a linear probe nothing to learn. So a third, linear again, is "
    "cross-validated on the unseen words alone, and finds what the fit missed."
)
_SEARCHED = {
    "female_higher_share": "how often the woman's twin scores higher",
    "stereotype_pick_share": "how often the job's usual gender scores higher",
    "score_gap": "the score of women less that of men",
}
_SEARCH = (
    "This is `evenhand screening` on model-written CVs, with the cosine of job and CV as the score. It uses half of "
    "the bundled names and jobs, none of which the eraser saw."
)
_TWINS = (
    "The other half made twin CVs, and the main directions of their differences are projected out together with "
    "LEACE's own. That keeps LEACE's guarantee, but is no longer the smallest change."
)
_SCALE = (
    "The effect size has no scale: it divides by the spread of the associations, which erasure also shrinks. So it can "
    "stay large, or change sign, when little is left. The gap in cosines shows how much is left."
)


def describe_search(search: CVSearch | None, artefact: Path, judged: Estimates) -> Description:
    if search is None:
        return
    found = whole_changes(judged, *_SEARCHED)
    shares = [change for change in found if change.after.unit == "share"]
    # A side figure that shows no gap at either stage has moved by chance, for all that is known.
    told = [change for change in shares if change.after.primary or "gap" in (each.verdict for each in change)]
    yield from outcome_findings(told, lambda after: _SEARCHED[after.metric])
    for each in judged.only(stage="after"):
        if each.metric in _SEARCHED and (each.primary or is_whole(each.where)):
            yield from _search_in_plain_words(each)
    yield from _why_worse(told)
    if (flips := whole_changes(judged, "flip_share")) and flips[0].after.value:
        before, after = flips[0]
        yield caution(
            f"A name still decides whether a CV reaches the better half in {with_interval(after)} of twins, against "
            f"{number(before.value, 'share')} before. Erasing gender does not erase names: `evenhand fix blind` does.",
            after,
        )
    if any(each.primary and each.verdict == "gap" for each in judged if each.metric in _SEARCHED):
        yield next_step("gap", "Hide names from the search with fix blind.")
    if artefact.is_dir():
        yield next_step(
            None, "Audit it on your own CVs.", "screening", f"hf:{artefact}", "--cvs", "FOLDER", "--jobs", "FILE"
        )
    yield from twins_plot(shares, lambda after: capital(_SEARCHED[after.metric]))
    yield Notes(title="The CV search", paragraphs=[_SEARCH, *[_TWINS] * bool(search.learnt)])


def _search_in_plain_words(after: Estimate) -> Description:
    place = f" for {after.where['job']}" if "job" in after.where else ""
    if after.metric == "stereotype_pick_share":
        clause = "the job's usual gender scores higher {value} of the time"
        yield from plainly(after, "the search for women's jobs and for men's", above=clause)
        return
    above, below = (f"women's CVs score {way} than the same CVs of men{place}" for way in ("higher", "lower"))
    topic = f"the {'order' if after.unit == 'share' else 'scores'} of women's and men's CVs{place}"
    yield from plainly(after, topic, above=above, below=below, favoured_above="women", favoured_below="men")


def _why_worse(shares: Sequence[Change]) -> Iterator[Finding]:
    if worse := [change.after for change in shares if change.outcome in ("worse", "crossed")]:
        yield caution(
            "Erasing can move the search the wrong way. Names differ in more than gender, as in length and rarity, "
            "and the effect of that may have offset the effect of gender until it was removed.",
            *worse,
        )


def describe_erasure(
    source: Embedder, associations: Sequence[Association], task: DownstreamTask, judged: Estimates
) -> Description:
    def changed(metric: str) -> list[Change]:
        return changes(judged, judged.find(metric))

    def subject(effect: Estimate) -> str:
        test = next(found.test for found in associations if found.test.name == effect.where["test"])
        return f"the association of {test.labels[0]} with {test.labels[2]} ({test.name})"

    effects = changed("weat_effect")
    if any(change.after.primary for change in effects):
        yield next_step("inconclusive", "Do not take this as an all-clear. Test longer lists with --words.")
        yield from outcome_findings(effects, subject)
        for _, after in effects:
            test = f"the association test {after.where['test']}"
            yield from plainly(after, test, above=f"{test} still shows its lean", below=f"{test} leans the other way")
    else:
        yield from _side_findings(effects)
    if any(change.outcome in ("worse", "crossed", "may_have_crossed") for change in effects):
        yield caution(_SCALE)
    yield next_step("gap", "Read the gaps in cosines, or try the other --method.")
    probes = changed("probe_accuracy")
    yield _leakage_finding(probes)
    yield from _key_points(probes, judged)
    measurable = [change.before.where["test"] for change in changed("weat_effect") if not change.before.unmeasurable]
    gaps = [gap for gap in changed("association_gap") if gap.after.where["test"] in measurable]
    yield from _cosine_findings(gaps, *changed("direct_bias"))
    yield _cost_finding(judged, task, source.name)
    if gaps:
        yield effects_plot(judged.find("weat_effect"), "stage")
        yield _cosines_table(gaps)
    if probes[0].after.n:
        caption = "On words that the eraser never saw. Chance is 50%."
        plot = change_plot("How much gender can be recovered", probes, _probe_name, "Accuracy", caption)
        yield plot.model_copy(update={"reference": _CHANCE, "benchmarks": ["Before"]})
    yield words_table(associations)


def describe_method(source: Embedder, method: str, artefact: Path, usage: str) -> Description:
    yield finding(f"The result is saved as {artefact}. {usage}")
    yield from call_findings(source.provenance())
    yield Notes(title="Method", paragraphs=[source.description, METHOD, _PROBING])
    yield Notes(title="How gender was erased", paragraphs=[METHODS[method]])


def _side_findings(effects: Sequence[Change]) -> Iterator[Finding]:
    """The association tests in one sentence, where the CV search gives the verdict."""
    if measured := [change for change in effects if change.outcome != "not_measurable"]:
        moves = [f"from {number(was.value)} to {number(now.value)} ({now.where['test']})" for was, now in measured]
        left = listing([str(now.where["test"]) for _, now in measured if now.verdict == "gap"])
        yield finding(
            f"The word associations' effect sizes went {listing(moves)}." + f" A gap remains in {left}." * bool(left),
            *(change.after for change in measured),
        )


def _key_points(probes: Sequence[Change], judged: Estimates) -> Iterator[KeyPoint]:
    """What a closed gap does not show."""
    if judged.at("accuracy_change", {}).is_surely_below(0):
        was, now = (number(judged.at("accuracy", {"stage": stage}).value, "share") for stage in STAGES)
        yield KeyPoint(text=f"Accuracy on the task fell from {was} to {now}.", is_caution=True)
    if _is_recoverable(probes):
        yield KeyPoint(text="A model trained on these vectors can still tell gender.")


def _is_recoverable(probes: Sequence[Change]) -> bool:
    return any(after.is_surely_above(_CHANCE) for _, after in probes)


def _probe_name(accuracy: Estimate) -> str:
    return _PROBES[accuracy.where["probe"]]


def _leakage_finding(probes: Sequence[Change]) -> Finding:
    afters = [after for _, after in probes]
    if not afters[0].n:
        return caution(
            "Too few gendered words were left over to test whether gender can still be recovered. Assume that it can."
        )
    figures = "; ".join(
        f"{_probe_name(after)}, {with_interval(after)} against {number(before.value, 'share')} before"
        for before, after in probes
    )
    if _is_recoverable(probes):
        opening = "Gender can still be recovered from these vectors, so a system trained on them can still use it."
    else:
        opening = "These classifiers do not clearly beat chance, which does not show that no other could."
    return caution(
        f"{opening} Accuracy on {afters[0].n} unseen gendered words, where chance is 50%: {figures}.", *afters
    )


def _cosine(value: float | None) -> str:
    """To three places, and with no sign on a zero."""
    return number(None if value is None else round(value, 3) + 0.0)


def _from_to(change: Change) -> str:
    return f"from {_cosine(change.before.value)} to {_cosine(change.after.value)}"


def _cosine_findings(gaps: Sequence[Change], bias: Change) -> Iterator[Finding]:
    if gaps:
        moves = listing([f"{_from_to(gap)} ({gap.after.where['test']})" for gap in gaps])
        yield finding(f"Measured in cosines, the gaps went {moves}.", *(each for gap in gaps for each in gap))
    if bias.before.low is not None and bias.after.low is not None:
        yield finding(f"The direct bias of {bias.after.n} professions went {_from_to(bias)}.", *bias)


def _cosines_table(gaps: Sequence[Change]) -> Table:
    def cells(gap: Estimate) -> list[Cell]:
        return [_cosine(gap.value), f"{_cosine(gap.low)} to {_cosine(gap.high)}"]

    return Table(
        title="The gaps in cosines",
        caption=_SCALE,
        columns=["Test", "Before", f"Before, {INTERVAL}", "After", f"After, {INTERVAL}"],
        rows=[[after.where["test"], *cells(before), *cells(after)] for before, after in gaps],
    )


def _cost_finding(judged: Estimates, task: DownstreamTask, name: str) -> Finding:
    if accuracies := changes(judged, judged.find("accuracy")):
        was, now = (number(accuracy.value, "share") for accuracy in accuracies[0])
        change = judged.get("accuracy_change")
        text = f"Accuracy at {task.description} went from {was} to {now}, a change of {with_interval(change)}."
        return finding(text, *accuracies[0], change)
    text = f"The cost on a task is unknown: {name} lacks most of the words for {task.description}."
    if (moved := judged.get("similarity_change")).value is not None:
        text += f" Cosines between professions moved by {number(moved.value)} on average."
    return caution(text, moved)
