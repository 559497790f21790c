"""What each legal framework asks for, from dated and cited data."""

import tomllib
from functools import cache
from typing import Any

from evenhand.files import DATA
from evenhand.views import Notes


@cache
def rule(framework: str) -> dict[str, Any]:
    return tomllib.loads((DATA / "rules" / f"{framework}.toml").read_text(encoding="utf-8"))


def legal_basis(framework: str) -> Notes:
    found = rule(framework)
    return Notes(
        title=f"The legal basis, as of {found['as_of']:%d %B %Y}".replace("of 0", "of "),
        section=found["title"],
        caption="This is not legal advice, and no figure here shows that anyone complies. Check the current text.",
        paragraphs=[f"{entry['text']} ({entry['cite']}; {entry['checked']}.)" for entry in found["provisions"]],
    )
