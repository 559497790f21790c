"""A result's first screen in a terminal."""

from collections.abc import Iterable, Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from evenhand.render.gauges import legend, positions
from evenhand.render.overview import command_line, opening_badges, overview_of
from evenhand.render.wording import printable
from evenhand.result import Gauge, Overview, Result

_STYLES = {"gap": "red", "no_gap": "green", "better": "green", "inconclusive": "yellow", "not_measurable": "magenta"}
_MOST_FINDINGS = 8
_GAUGE_WIDTH = 15


def summary(result: Result) -> RenderableType:
    """Print it with `crop=False`, so that a long command stays on one line and can be copied."""
    if overview := overview_of(result):
        return Group(*_first_screen(overview, result))
    findings = result.findings[:_MOST_FINDINGS]
    if more := len(result.findings) - len(findings):
        findings.append(f"{more} more in the report.")
    return Group(Text(printable(result.title or result.audit), "bold"), "", _listed(("•", f) for f in findings), "")


def _first_screen(overview: Overview, result: Result) -> Iterator[RenderableType]:
    yield Text(printable(overview.title), "bold")
    yield ""
    badges = [(f"{badge.text}. ", f"bold {_STYLES[badge.tone]}") for badge in opening_badges(overview)]
    style = "bold" if badges else f"bold {_STYLES[overview.badges[0].tone]}"
    yield Text.assemble(*badges, (_line(overview.answer), style), " ", _line(overview.certainty))
    yield ""
    yield _chart(overview)
    more = len(overview.gauges) - overview.shown
    yield Text((legend(overview) + (f" {more:,} more in the report." if more else "")).strip(), "dim")
    yield ""
    if overview.points:
        yield _listed(("!" if point.is_caution else "•", point.text) for point in overview.points)
    yield Text.assemble(("Next: ", "bold"), _line(overview.next_step))
    if line := command_line(overview, result):
        yield Text(f"  {_line(line)}", "cyan", no_wrap=True, overflow="ignore")


def _line(text: str) -> str:
    return printable(text).replace("\n", " ")


def _listed(items: Iterable[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for bullet, text in items:
        grid.add_row(bullet, Text(printable(text)))
    return grid


def _chart(overview: Overview) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    for justify in ("left", "right", "left"):
        grid.add_column(justify=justify, no_wrap=True)
    # A label ends with its model's name, which must not be cut off where it tells the gauges apart.
    has_models = len({gauge.about.where.get("model") for gauge in overview.gauges}) > 1
    for gauge in overview.gauges[: overview.shown]:
        verdict = Text(gauge.badge.text, _STYLES.get(gauge.badge.tone, ""))
        label = Text(_line(gauge.label), no_wrap=not has_models, overflow="ellipsis")
        grid.add_row(label, _drawn(gauge), gauge.figure, verdict)
    return grid


def _drawn(gauge: Gauge) -> str:
    """Such as "○ ─●─ ░│░", where the hollow mark is from before a fix."""
    placed, cells = positions(gauge), [" "] * _GAUGE_WIDTH
    if placed is None:
        return ""
    points = [None if at is None else (at, at) for at in (50, placed.before, placed.value)]
    for span, character in zip([placed.band, placed.interval, *points], "░─│○●", strict=True):
        if span:
            first, last = (round(end / 100 * (_GAUGE_WIDTH - 1)) for end in span)
            cells[first : last + 1] = character * (last + 1 - first)
    return "".join(cells)
