"""The columns that the page proposes for a question, from a first look at the file."""

from typing import Any

from evenhand.web.sketch import FileSketch
from evenhand.web.tasks import PageTask


def proposed(task: PageTask, sketch: FileSketch) -> dict[str, Any]:
    """The likely columns, for the user to confirm."""
    options: dict[str, Any] = {}
    for option, roles in task.proposals.items():
        if likely := next(filter(None, map(sketch.likely, roles)), None):
            # A funnel's last stage, its decision, stands last.
            options[option] = likely if option == "text" else likely[-1 if option == "decision" else 0]
    if task.command == "decisions" and "decision" not in options:
        counts, selected = sketch.likely("count") or sketch.likely("pool"), sketch.likely("number selected")
        if counts and selected:
            options |= {"count": counts[0], "decision": selected[-1]}
        elif scores := sketch.likely("score"):
            options["score"] = scores[0]
    if task.key == "hiring-law":
        options["group"] = sketch.likely("own sex")[:1] + sketch.likely("race")[:1]
    return with_plain_ends(options, sketch)


def with_plain_ends(options: dict[str, Any], sketch: FileSketch) -> dict[str, Any]:
    """With which end of the decision or the score is the good one, if unsaid and beyond doubt."""
    ends = {}
    if options.get("decision") in sketch.likely("benefit") + sketch.likely("harm"):
        ends["adverse"] = options["decision"] in sketch.likely("harm")
    if options.get("score") in sketch.likely("merit"):
        ends["lower_is_better"] = False
    return ends | options


def suits(task: PageTask, sketch: FileSketch) -> bool:
    """Whether the file seems to have what a question is about."""
    return not task.key.endswith("-law") and bool({"decision", "score", "pay", "text"} & proposed(task, sketch).keys())
