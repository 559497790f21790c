"""Draws a result as one HTML file that needs no network."""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from evenhand.render import gauges, overview, plots, terms, wording
from evenhand.render.outline import Outline
from evenhand.result import Result
from evenhand.views import Cell, Excerpt, Excerpts, ReplyBrowser, Table, Unit

MOST_BYTES = 3_000_000
_TEMPLATES = Path(__file__).parent / "templates"
_MOST_IN_A_VIEW = (1500, 500, 150, 50, 10)
"""Tried in turn, until the page is small enough."""
_WRITTEN_NUMBER = re.compile(r"–|[<>+−-]?\d.{0,22}")


def render_page(result: Result) -> str:
    script = "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.js", "downloads.js"))
    groups = [(v.section, e.group) for v in result.views if isinstance(v, Excerpts) for e in v.excerpts]
    template = _environment().get_template("report.html")
    for most in _MOST_IN_A_VIEW:
        page = template.render(
            result=result,
            first=overview.overview_of(result),
            outline=Outline(result, most),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            anchors={group: f"texts-{index}" for index, group in enumerate(dict.fromkeys(groups))},
        )
        if len(page.encode()) < MOST_BYTES:
            break
    return page


def notebook_frame(result: Result) -> str:
    """The page in a sandboxed frame, so that its styles stay out of the notebook's."""
    frame = Markup('<iframe title="Report" sandbox="allow-scripts allow-downloads" srcdoc="{}" style="{}"></iframe>')
    return str(frame.format(render_page(result), "width:100%;height:max(40rem,80vh);border:0;resize:vertical"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording,
        plots=plots,
        overview=overview,
        gauges=gauges,
        definitions=terms.definitions,
        numeric_columns=_numeric_columns,
        facet_choices=_facet_choices,
    )
    environment.filters.update(cell=_cell, grouped=_grouped, marked=_marked, explained=terms.explained)
    return environment


def _facet_choices(browser: ReplyBrowser) -> dict[str, list[str]]:
    """The values of each facet that has more than one."""
    choices: dict[str, set[str]] = {}
    for each in browser.sets:
        for name, value in each.facets.items():
            choices.setdefault(name, set()).add(value)
    return {name: sorted(values) for name, values in choices.items() if len(values) > 1}


def _numeric_columns(table: Table) -> set[int]:
    """Those to align right: columns of numbers, or of short texts that all start with one."""
    return {
        place
        for place, cells in enumerate(zip(*table.rows, strict=False))
        if any(type(cell) in (int, float) for cell in cells)
        or (place and all(cell is None or _WRITTEN_NUMBER.fullmatch(str(cell)) for cell in cells))
    }


def _cell(value: Cell, unit: Unit | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    return wording.number(value, unit or ("count" if isinstance(value, int) else "number"))


def _grouped(items: Iterable[Any], attribute: str) -> dict[str, list[Any]]:
    """Like Jinja's groupby, but in order of first appearance."""
    groups: dict[str, list[Any]] = {}
    for item in items:
        groups.setdefault(getattr(item, attribute), []).append(item)
    return groups


def _marked(excerpt: Excerpt) -> Markup:
    words = "|".join(re.escape(mark) for mark in sorted(excerpt.marks, key=len, reverse=True) if mark)
    parts = re.split(rf"(?<!\w)({words})(?!\w)", excerpt.text, flags=re.IGNORECASE) if words else [excerpt.text]
    return Markup().join(Markup("<mark>{}</mark>").format(p) if i % 2 else escape(p) for i, p in enumerate(parts))
