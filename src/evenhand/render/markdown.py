"""summary.md: a result's first screen, for a CI job's summary or a pull request."""

import re
from collections.abc import Iterator

from evenhand.folder import SUMMARY_MARK
from evenhand.render import wording
from evenhand.render.overview import command_line, findings_of, opening_badges, overview_of
from evenhand.result import Overview, Result

_SIGNS = {"gap": "🔴", "no_gap": "🟢", "better": "🟢", "inconclusive": "🟡", "not_measurable": "⚪"}
_MOST_ROWS, _MOST_FINDINGS, _MOST_CHARACTERS = 12, 20, 700
"""Together they keep the file under the 65,536 characters of a GitHub comment."""
_WORD_JOINER = "\u2060"


def summary_markdown(result: Result) -> str:
    overview, findings = overview_of(result), findings_of(result)
    blocks = [SUMMARY_MARK, f"## {literal(overview.title if overview else result.title or result.audit)}"]
    listed = [_item(found.text, found.kind == "caution") for found in findings[:_MOST_FINDINGS]]
    if more := len(findings) - len(listed):
        listed.append(f"- {more:,} more are in report.html.")
    if overview is None:
        return "\n\n".join([*blocks, "\n".join(listed)]) + "\n"
    blocks += _first_screen(overview, result)
    blocks += ["<details><summary>All findings and cautions</summary>", "\n".join(listed), "</details>"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _first_screen(overview: Overview, result: Result) -> Iterator[str]:
    badges = ", ".join(f"{_SIGNS[badge.tone]} {badge.text}" for badge in opening_badges(overview))
    opening = f"{badges}." if badges else _SIGNS[overview.badges[0].tone]
    yield f"{opening} **{literal(overview.answer)}** {literal(overview.certainty)}"
    rows = [f"| Measure | Value | {wording.INTERVAL} | Too small to matter | Verdict |", "|---|--:|--:|--:|---|"]
    for gauge in overview.gauges[:_MOST_ROWS]:
        margin = wording.between(gauge.margin.low, gauge.margin.high, gauge.unit) if gauge.margin else "–"
        cells = [gauge.label, gauge.figure, wording.between(gauge.now.low, gauge.now.high, gauge.unit), margin]
        rows.append(f"| {' | '.join(map(literal, cells))} | {_SIGNS.get(gauge.badge.tone, '')} {gauge.badge.text} |")
    yield "\n".join(rows)
    if len(overview.gauges) > _MOST_ROWS:
        yield f"{len(overview.gauges) - _MOST_ROWS:,} more measures are in report.html."
    yield "\n".join(_item(point.text, point.is_caution) for point in overview.points)
    yield f"**Next:** {literal(overview.next_step)}"
    if line := command_line(overview, result):
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", line)))
        yield f"{fence}sh\n{wording.printable(line)}\n{fence}"


def _item(text: str, is_caution: bool) -> str:
    return f"- **Caution:** {literal(text)}" if is_caution else f"- {literal(text)}"


def literal(text: str) -> str:
    """Text that Markdown shows as it is, and in which GitHub finds no link, mention, issue or emoji."""
    text = " ".join(wording.printable(text).split())
    text = text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"
    # GitHub looks for these after it has undone any escapes.
    text = re.sub(r"[@#](?=\w)|:(?=//|[\w+-]+:)|\bwww(?=\.)", rf"\g<0>{_WORD_JOINER}", text, flags=re.IGNORECASE)
    text = re.sub(r"[\\`*_\[\]<>|~&$#]|^[-+]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)])(?= )", r"\1\\\2", text)
