"""The questions that the page offers, each as a command and the options that it puts first."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any

import evenhand
from evenhand.audits.decisions.settings import DecisionSettings
from evenhand.audits.pay.settings import PaySettings
from evenhand.files import DATA
from evenhand.settings import Settings


@dataclass(frozen=True)
class PageTask:
    key: str
    command: str
    title: str
    about: str
    first: tuple[str, ...]
    """The options in view. The command's others are folded away."""
    proposals: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For an option, the roles of a column that suits it, best first."""
    needed: tuple[str, ...] = ()
    """Options that the command can do without, and this question cannot."""

    @property
    def settings(self) -> type[Settings]:
        return attrgetter(self.command.replace(" ", "."))(evenhand).settings


_DECISIONS = {
    "group": ("own sex",),
    "decision": ("event", "decision", "harm", "status", "yes or no"),
    "count": ("count",),
}
_PAY = {"group": ("own sex",), "pay": ("pay",), "bonus": ("bonus",), "within": ("grade",), "count": ("count",)}
QUESTIONS = [
    PageTask(
        "decisions",
        "decisions",
        "Hiring or promotion decisions",
        "Are some groups selected less often, or scored lower?",
        ("group", "decision", "adverse", "score", "lower_is_better", "within", "control", "count"),
        _DECISIONS,
    ),
    PageTask(
        "pay",
        "pay",
        "Pay",
        "How large is the pay gap, and how much of it do grade and role explain?",
        ("group", "pay", "fte", "hours", "bonus", "within", "control", "count"),
        _PAY,
    ),
    PageTask(
        "reviews",
        "language",
        "The wording of reviews",
        "Are women and men described in different words?",
        ("group", "text", "within"),
        {"group": ("own sex",), "text": ("text",)},
        ("group", "text"),
    ),
    PageTask(
        "hiring-law",
        "decisions",
        "A legal summary of hiring",
        "The tables for New York's Local Law 144, the four-fifths rule or the EU AI Act.",
        ("framework", "group", "decision", "adverse", "score", "lower_is_better", "count", "about"),
        _DECISIONS,
        ("framework",),
    ),
    PageTask(
        "pay-law",
        "pay",
        "A legal summary of pay",
        "The figures for the EU's pay transparency rules, or the UK's pay gap report.",
        ("framework", "group", "pay", "fte", "hours", "bonus", "within", "leave", "count"),
        _PAY,
        ("framework",),
    ),
]
FIXES = {
    "decisions": [
        PageTask(
            "retrain",
            "fix retrain",
            "Train a model with a smaller gap",
            "For when a model learns from these decisions. You get the model and its training table.",
            ("group", "decision", "adverse", "criterion", "ignore"),
        )
    ],
    "language": [
        PageTask(
            "scrub",
            "fix scrub",
            "Take gender out of the reviews",
            "You get a copy of your file without the names, pronouns and gendered words.",
            ("group", "text", "name"),
        ),
        PageTask(
            "rebalance",
            "fix rebalance",
            "Even out the reviews' themes",
            "For when a model learns from these reviews. You get your file with a weight for each.",
            ("group", "text", "within"),
        ),
    ],
}
"""By the command whose result they follow."""
TASKS = {task.key: task for tasks in (QUESTIONS, *FIXES.values()) for task in tasks}
EXAMPLES: dict[str, tuple[str, Path]] = {
    "decisions": ("Promotions", DecisionSettings.example_file),
    "pay": ("Payroll", PaySettings.example_file),
    "reviews": ("Reviews", DATA / "reviews" / "synthetic_human_reviews.csv"),
}


def task_of(config: dict[str, Any]) -> PageTask | None:
    """The question that a saved run answered, if the page can ask it."""
    tasks = [task for task in TASKS.values() if task.command == config.get("command")]
    return tasks[-1 if config.get("framework") else 0] if tasks else None


def fixes_for(config: dict[str, Any]) -> list[PageTask]:
    """A fix writes every row, so it follows no audit of some rows, or of sums."""
    command = config.get("command", "")
    if config.keys() & {"where", "count", "each-class"} or (command == "decisions" and "decision" not in config):
        return []
    return FIXES.get(str(command), [])
