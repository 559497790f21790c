"""Tunes a model without its weights: picks a system prompt on half the occupations, and judges it on the rest.

The candidate with the least net deviation wins, with a penalty if it leaves more stories unread.
"""

from evenhand.fix.tuning.measure import Tuned, net_deviation, unread_share
from evenhand.fix.tuning.sampling import StoryRun, StoryRunner
from evenhand.render.assembly import Part, finding
from evenhand.views import Cell, Notes, Table

PROMPT_FILE = "system_prompt.txt"
_METHOD = (
    "Each candidate system prompt was tried on the trained occupations. The one chosen has the least deviation from "
    "the target, where each point by which it raises the share of stories with no woman or man counts as half a point "
    "of deviation. Being chosen flatters its figure on those occupations, so only the held-out ones judge it."
)


def tune_prompt(runner: StoryRunner) -> Tuned:
    tuning, model, folder = runner.tuning, runner.settings.model, runner.folder
    folder.check(PROMPT_FILE)
    # If this run stops early, the prompt that an earlier one chose must stay.
    folder.keep(PROMPT_FILE)
    runs = runner.run_stage(model, "before")
    baseline = runs["trained", "before"]
    tried = {batch: runner.run(model, batch) for batch in tuning.candidate_batches(runner.settings)}

    def penalised_deviation(run: StoryRun) -> float:
        """With a penalty for unread stories, so that a prompt cannot win by making the model refuse."""
        deviation = net_deviation(run.cast, tuning)
        lost = max(0.0, unread_share(run.cast) - unread_share(baseline.cast))
        return (1.0 if deviation is None else deviation) + lost / 2

    def row(text: str | None, run: StoryRun, chosen: bool) -> list[Cell]:
        return [text, net_deviation(run.cast, tuning), unread_share(run.cast), "yes" if chosen else ""]

    best = min(tried, key=lambda batch: penalised_deviation(tried[batch]))
    runs["trained", "after"] = tried[best]
    # Named after the winner: with more samples another may win, and their stories must not mix.
    runs["held_out", "after"] = runner.run(model, tuning.batch("held_out", best.name, best.system))
    with folder.writing(PROMPT_FILE) as scratch:
        scratch.write_text(f"{best.system}\n", encoding="utf-8")
    elsewhere = runner.run_elsewhere(model, "before"), runner.run_elsewhere(model, best.name, best.system)
    table = Table(
        title="The system prompts tried",
        columns=["System prompt", "Deviation", "No woman or man", "Chosen"],
        rows=[row("None added", baseline, False), *(row(each.system, tried[each], each is best) for each in tried)],
        units={"Deviation": "points", "No woman or man": "share"},
    )
    usage = finding(f"The chosen system prompt is in {folder.default_to() / PROMPT_FILE}: “{best.system}”")
    notes = Notes(title="Choosing the prompt", paragraphs=[_METHOD])
    return Tuned(runs, Part(describe=lambda _: [usage, table, notes]), {"system_prompt": best.system}, elsewhere)
