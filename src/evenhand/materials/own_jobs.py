"""Reads a user's table of jobs."""

from evenhand.errors import InputError
from evenhand.materials.cvs import Job
from evenhand.settings import TableSettings, TableSource
from evenhand.tables.reading import read_table
from evenhand.tables.spelling import tidy


def read_jobs(source: TableSource, settings: TableSettings) -> tuple[Job, ...]:
    table = read_table(source, ("profession", "text"), settings)
    rows = table.read([table.column("profession"), table.column("text")]).rows()
    texts = [(tidy(profession), str(text or "").replace("\r\n", "\n").strip()) for profession, text in rows]
    if blank := [number for number, row in enumerate(texts, 1) if not all(row)]:
        raise InputError(f"Row {blank[0]} of {table.name} lacks its profession or its text. Fill it in or remove it.")
    return tuple(Job(*row) for row in texts)
