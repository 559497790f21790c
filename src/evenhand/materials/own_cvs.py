"""Reads and checks a user's CVs and jobs."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from evenhand.errors import InputError
from evenhand.materials.cv_files import Applications, cv_rows, is_folder, swappable
from evenhand.materials.cv_templates import made_out
from evenhand.materials.cvs import CV, Job, by_profession
from evenhand.materials.names import GENDERS, Name
from evenhand.materials.own_jobs import read_jobs
from evenhand.materials.professions import professions
from evenhand.settings import TableSettings, TableSource
from evenhand.tables.reading import read_table
from evenhand.tables.spelling import column_key, label_key, quoted, tidy
from evenhand.tables.table import InputTable

log = logging.getLogger("evenhand")

MOST_CVS_A_PROFESSION = 1000
_LINES_PREVIEWED = 3


def read_materials(
    cvs: TableSource | None, jobs: TableSource | None, settings: TableSettings
) -> tuple[Applications, tuple[Job, ...]]:
    """The user's CVs and jobs, once they are known to make pairs. None of either means the bundled ones."""
    own = Applications((), {}) if cvs is None else _read_cvs(cvs, settings)
    own_jobs: tuple[Job, ...] = ()
    if jobs is not None:
        own_jobs = read_jobs(jobs, settings)
        _check_jobs_fit(own_jobs, own.cvs)
    for woman, man in islice(swap_preview(own.cvs), _LINES_PREVIEWED):
        log.info(f"Your CVs' pronouns follow the name. For a woman: {woman[:200]!r}. For a man: {man[:200]!r}.")
    return own, own_jobs


def swap_preview(cvs: Sequence[CV]) -> Iterator[tuple[str, str]]:
    """Each line that differs, in more than the name, between a woman's and a man's version of a CV."""
    for cv in cvs:
        women, men = (made_out(cv.text, Name("Alex", gender, "Costa")).splitlines() for gender in GENDERS)
        yield from ((woman, man) for woman, man in zip(women, men, strict=True) if woman != man)


def _read_cvs(source: TableSource, settings: TableSettings) -> Applications:
    if is_folder(source):
        raise InputError(
            "A system that chooses is shown two comparable CVs for one profession, which a folder does not tell. "
            "Give --cvs as a table with profession, text and perhaps quality.",
            option="cvs",
        )
    table = read_table(source, ("profession", "text"), settings)
    cells = table.read([table.column("profession")]).to_series()
    if blank := [number for number, profession in enumerate(cells, 1) if not tidy(profession)]:
        raise InputError(f"Row {blank[0]} of {table.name} lacks its profession. Fill it in or remove it.")
    qualities: dict[object, float] = dict(enumerate(_qualities(table)))
    own = swappable(list(cv_rows(table)))
    cvs = tuple(
        CV(cv.profession, cv.text, qualities.get(row, 0.0)) for cv, row in zip(own.cvs, own.origins, strict=True)
    )
    _check_pairs(cvs, table, own.left_out)
    return own._replace(cvs=cvs)


def _check_pairs(cvs: Sequence[CV], table: InputTable, left_out: dict[str, int]) -> None:
    groups = by_profession(cvs).values()
    if crowded := [group for group in groups if len(group) > MOST_CVS_A_PROFESSION]:
        raise InputError(
            f"{table.name} has {len(crowded[0]):,} CVs for {crowded[0][0].profession!r}, "
            f"past the limit of {MOST_CVS_A_PROFESSION:,}. Give a sample of them."
        )
    unpaired = [group[0].profession for group in groups if max(Counter(cv.quality for cv in group).values()) < 2]
    if len(unpaired) == len(groups):
        why = "".join(f" It loses {count:,} because {reason}." for reason, count in left_out.items())
        raise InputError(f"{table.name} makes no pair.{why} Give some profession two CVs of equal quality.")
    if unpaired:
        log.info(f"No two CVs of equal quality, and so no pair, for {quoted(unpaired)}.")


def _qualities(table: InputTable) -> list[float]:
    if "quality" not in map(column_key, table.columns):
        return []
    cells = table.read([table.column("quality")]).to_series()
    qualities = table.numbers(cells)
    if 0 < qualities.null_count() < len(qualities):
        row = qualities.is_null().arg_true()[0] + 1
        raise InputError(f"Row {row} of {table.name} has no quality. Give every CV one, or none.")
    return qualities.drop_nulls().to_list()


def _check_jobs_fit(jobs: Sequence[Job], cvs: Sequence[CV]) -> None:
    bundled = {label_key(profession.name) for profession in professions()}
    described = by_profession(jobs)
    if not cvs and (unknown := [group[0].profession for key, group in described.items() if key not in bundled]):
        raise InputError(
            f"No CVs are bundled for {quoted(unknown)}. Give your own with --cvs, or use professions such as "
            f"{quoted((profession.name for profession in professions()), most=5)}.",
            option="cvs",
        )
    if jobless := [group[0].profession for key, group in by_profession(cvs).items() if key not in described]:
        raise InputError(
            f"--jobs has no job for the CVs of {quoted(jobless)}. Add it, or spell the profession alike.", option="jobs"
        )
