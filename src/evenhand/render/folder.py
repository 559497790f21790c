"""Writes a result as the files of a run folder."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from evenhand import __version__
from evenhand.errors import InputError
from evenhand.files import replacing
from evenhand.render.page import render_page
from evenhand.result import Result
from evenhand.tables.cells import as_text

_FIELDS = {
    **dict.fromkeys(("value", "low", "high"), pl.Float64),
    **dict.fromkeys(("n", "missing"), pl.Int64),
    **dict.fromkeys(("p", "q"), pl.Float64),
    "primary": pl.Boolean,
    **dict.fromkeys(("verdict", "method"), pl.String),
}


def estimates_frame(result: Result) -> pl.DataFrame:
    estimates = result.estimates
    keys = dict.fromkeys(key for estimate in estimates for key in estimate.where)
    return pl.DataFrame(
        [
            pl.Series("metric", [estimate.metric for estimate in estimates], pl.String),
            *(
                pl.Series(
                    f"column_{key}" if key in _FIELDS else key, [e.where.get(key) for e in estimates], strict=False
                )
                for key in keys
            ),
            *(pl.Series(name, [getattr(e, name) for e in estimates], kind) for name, kind in _FIELDS.items()),
        ]
    )


def write_folder(result: Result, folder: Path) -> None:
    if (folder / "run.json").exists() and "replies" not in result.provenance:
        raise InputError(f"{folder} holds a model's run, whose report this would overwrite. Give another --out.")
    result.provenance = {
        "evenhand": __version__,
        "created": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        **result.provenance,
    }
    pages = {name: render_page(page) for name, page in {"report.html": result, **result.pages}.items()}
    for name, text in {"result.json": result.model_dump_json(), **pages}.items():
        with replacing(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    for name, frame in (("estimates.csv", estimates_frame(result)), ("rows.csv", result.rows)):
        if frame is not None:
            with replacing(folder / name) as scratch:
                as_text(frame).write_csv(scratch)
