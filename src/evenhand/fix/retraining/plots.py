"""The plots of a retraining report, and its account of the method."""

from collections.abc import Iterator

from evenhand.estimates import Estimates
from evenhand.fix.retraining.design import FOLDS, ROUNDS
from evenhand.fix.retraining.training import Retraining
from evenhand.fix.stages import STAGES
from evenhand.render.figures import dot_plot
from evenhand.render.wording import INTERVAL, number
from evenhand.views import Cell, DotPlot, Notes, Point, Scatter, Table, View

_COMPARISON = "Before and after"
_MOST_RATES = 60


def comparison_plots(retraining: Retraining, judged: Estimates) -> Iterator[View]:
    history, factor = retraining.history, retraining.history.factor
    margin = history.people.margin
    axis = f"Rate ratio: {factor.people(history.focus)} over {factor.people(factor.reference)}"
    band = (margin.low, margin.high)
    yield DotPlot(
        title="The gap in each model, and in its labels",
        section=_COMPARISON,
        caption=f"On held-out rows, with {INTERVAL}s. The shaded band is the margin.",
        dots=[
            judged.at(metric, history.where(stage)).dot(stage.capitalize(), series)
            for stage in STAGES
            for metric, series in (("rate_ratio", "model"), ("label_rate_ratio", "labels"))
        ],
        axis=axis,
        unit="ratio",
        reference=1,
        band=band,
        benchmarks=["labels"],
    )
    rates = [
        (group.label(level), stage, found)
        for group in history.people.group_columns
        for level in range(group.size)
        for stage in STAGES
        if (found := judged.at("selection_rate", group.where(level) | {"stage": stage})).value is not None
    ]
    share = f"Share who {history.people.outcomes[0].verb} by the model"
    yield dot_plot("Each group's rate", rates[:_MOST_RATES], share, section=_COMPARISON)
    if retraining.search and len(retraining.search.attempts) > 1:
        yield Scatter(
            title="What each strength of weights buys, and costs",
            section=_COMPARISON,
            caption="On validation folds of the training rows, with the other remedies applied. Each point is named "
            f"by its strength; {number(abs(retraining.search.strength))} was used.",
            points=[
                Point(x=attempt.accuracy.value, y=attempt.ratio.value, label=number(abs(attempt.strength)), named=True)
                for attempt in retraining.search.attempts
                if 0 <= attempt.ratio.value < float("inf")
            ],
            x_axis="Accuracy",
            y_axis=axis,
            x_unit="share",
            joined=True,
            y_reference=1,
            y_band=band,
        )
    yield DotPlot(
        title="If each model were retrained on its own decisions",
        section=_COMPARISON,
        caption="Each round learns from the decisions of the round before, with no further remedy.",
        dots=[
            judged.at("feedback_rate_ratio", history.where(stage) | {"round": turn}).dot(label, stage)
            for turn, label in enumerate(["As trained", *(f"Round {turn + 1}" for turn in range(ROUNDS))])
            for stage in STAGES
        ],
        axis=axis,
        unit="ratio",
        reference=1,
        band=band,
    )


def method_views(retraining: Retraining, judged: Estimates) -> Iterator[View]:
    features, history, model = retraining.features, retraining.history, retraining.models["after"]
    readers = dict.fromkeys(features.unread, "Neither") | dict.fromkeys(features.dropped, "Untreated only")
    rows: list[list[Cell]] = []
    for column in history.frame.columns:
        reason = features.unread.get(column) or features.dropped.get(column)
        strength = judged.at("proxy_strength", {"column": column}).value
        rows.append([column, features.kinds.get(column), strength, readers.get(column, "Both"), reason])
    yield Table(
        title="What each model reads",
        section="Method",
        caption="Proxy strength is how well a column tells the groups apart: 0.5 is chance, and 1 is certain.",
        columns=["Column", "Read as", "Proxy strength", "Models", "Why not"],
        rows=rows,
    )
    unused = len(history.labels) - history.training.sum() - history.held_out.sum()
    learner = "boosted trees" if model.learner.name == "trees" else "logistic regressions"
    yield Notes(
        title="How the models were made",
        section="Method",
        paragraphs=[
            f"Both models are {learner}, trained on the same {history.training.sum():,} rows and tested on "
            f"{history.held_out.sum():,} others. Columns, labels, weights and cut-offs were chosen on the training "
            f"rows alone, the weights by {FOLDS}-fold validation."
            + (f" {unused:,} rows have no decision and were not used." if unused else ""),
            f"The new model has one cut-off for everyone, a score of {model.cutoff:.3f}, set so that it selects "
            f"{number(model.share, 'share')} of the training rows. It is not given anyone's group when it decides.",
            "Weights and new labels do use the group in training, and a model can even out rates only through columns "
            "that go with the group. So it may rank two people of one group differently than before. Whether that is "
            "lawful for your use is a question for counsel.",
            f"Rows with the same {history.people.person_column} stay on one side of the split."
            if history.people.persons is not None
            else "Each row is taken to be a different person. If people repeat, name their column with --person, or "
            "the held-out figures will be too kind.",
        ],
    )
