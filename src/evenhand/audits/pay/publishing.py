"""A framework's figures in the report, as a page to publish, and as a workbook."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from evenhand.audits.decisions.interface import legal_basis, rule
from evenhand.audits.pay.frameworks import Filing
from evenhand.audits.pay.legal_figures import written
from evenhand.estimates import Estimates
from evenhand.folder import RunFolder
from evenhand.render.assembly import Description, caution, finding
from evenhand.result import Result
from evenhand.views import Cell, Notes, Table, View

_COLUMN_WIDTH, _LABEL_WIDTH = 20, 36


def describe_filing(filing: Filing, _: Estimates) -> Description:
    name = filing.framework
    yield finding(f"{filing.summary} {name}.html is a draft to publish, and {name}.xlsx has the same figures.")
    yield from map(caution, filing.warnings)
    yield from _views(filing, rule(name)["title"])
    yield legal_basis(name)


def page_of(filing: Filing, _: Estimates) -> Result:
    """The law's figures alone, with no test or verdict."""
    return Result(audit="pay", title=rule(filing.framework)["page"], views=list(_views(filing, "")))


def _views(filing: Filing, section: str) -> Iterator[View]:
    for table in filing.tables:
        yield table.model_copy(update={"section": section, "rows": [list(map(written, row)) for row in table.rows]})
    yield Notes(title="How these figures were made", section=section, paragraphs=_notes(filing))


def _notes(filing: Filing) -> list[str]:
    return [*filing.choices, rule(filing.framework)["disclaimer"]]


def write_workbooks(filings: Sequence[Filing], folder: RunFolder) -> None:
    if not folder.is_saved:
        return
    folder.check(*(f"{filing.framework}.{suffix}" for filing in filings for suffix in ("html", "xlsx")))
    for filing in filings:
        notes = Table(title="How these figures were made", columns=["Note"], rows=[[each] for each in _notes(filing)])
        with folder.writing(f"{filing.framework}.xlsx") as scratch:
            names = ["Gaps", "Quartiles", "Categories"][: len(filing.tables)]
            _write_workbook(dict(zip([*names, "Notes"], [*filing.tables, notes], strict=True)), scratch)


def _write_workbook(sheets: dict[str, Table], path: Path) -> None:
    import xlsxwriter

    with path.open("wb") as stream, xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        heading, decimal = book.add_format({"bold": True}), book.add_format({"num_format": "0.0"})
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.set_column(0, 0, _LABEL_WIDTH if len(table.columns) > 1 else 3 * _LABEL_WIDTH, wrapped)
            sheet.set_column(1, len(table.columns), _COLUMN_WIDTH)
            sheet.freeze_panes(1, 0)
            rows: list[Sequence[Cell]] = [table.columns, *table.rows]
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    # A category's name is the user's text, and must never be taken for a formula.
                    if isinstance(cell, str):
                        sheet.write_string(row, column, cell, None if row else heading)
                    elif cell is not None:
                        sheet.write_number(row, column, cell, decimal if isinstance(cell, float) else None)
