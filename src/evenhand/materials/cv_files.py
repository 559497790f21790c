"""CVs as people send them: a folder of PDF, Word, text or Markdown files, or a table of texts."""

import logging
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evenhand import progress
from evenhand.errors import InputError
from evenhand.materials.cv_templates import NO_NAME, UnswappableError, made_out, template_of
from evenhand.materials.cvs import CV, NAME, Job
from evenhand.materials.names import Name
from evenhand.materials.own_jobs import read_jobs
from evenhand.settings import TableSettings, TableSource
from evenhand.tables.reading import read_table
from evenhand.tables.spelling import column_key, tidy
from evenhand.tables.table import InputTable
from evenhand.tables.textfiles import plain_text

log = logging.getLogger("evenhand")
logging.getLogger("pypdf").setLevel(logging.ERROR)

MOST_CVS, MOST_BYTES, MOST_UNPACKED_BYTES, MOST_PAGES, MOST_CHARACTERS = 100_000, 10 * 2**20, 100 * 2**20, 20, 100_000
_NAMED_IN_LOG, _PREVIEWED = 20, 400


class Applications(NamedTuple):
    cvs: tuple[CV, ...]
    """As templates. One from a folder has no profession."""
    left_out: dict[str, int]
    """How many could not be swapped cleanly, by the reason."""
    origins: tuple[Path | int, ...] = ()
    """Each CV's file, or its row of the table from 0."""


Listed = tuple[str, str, Path | str]
"""What the log calls a CV, its profession, and its file or its text."""


def read_screening_materials(
    cvs: TableSource | None, jobs: TableSource | None, settings: TableSettings
) -> tuple[Applications, tuple[Job, ...]]:
    """The user's CVs and jobs, with a preview in the terminal. None of either means the bundled ones."""
    own_jobs = _jobs(jobs, settings)
    own = Applications((), {}) if cvs is None else read_applications(cvs, settings)
    if own.cvs:
        preview = made_out(own.cvs[0].text, Name("Emily", "female", "Costa"))[:_PREVIEWED]
        log.info(f"{len(own.cvs):,} CVs can be swapped. The first, as shown:\n{preview}…")
    return own, own_jobs


def _jobs(source: TableSource | None, settings: TableSettings) -> tuple[Job, ...]:
    if isinstance(source, str | Path) and (path := Path(source).expanduser()).suffix.lower() in (".txt", ".md"):
        if not (text := plain_text(path).strip()):
            raise InputError(f"{path} is empty. Give the job's description.", option="jobs")
        return (Job(path.stem, text),)
    return () if source is None else read_jobs(source, settings)


def read_applications(source: TableSource, settings: TableSettings) -> Applications:
    if is_folder(source):
        return swappable(list(_files(Path(str(source)).expanduser())))
    return swappable(list(cv_rows(read_table(source, ["text"], settings))))


def is_folder(source: TableSource) -> bool:
    return isinstance(source, str | Path) and Path(source).expanduser().is_dir()


def swappable(listed: Sequence[Listed]) -> Applications:
    """The CVs that can be swapped, and a count of the rest. File names, which are often people's, are only logged."""
    cvs, left_out, origins = list[CV](), Counter[str](), list[Path | int]()
    if len(listed) > MOST_CVS:
        raise InputError(f"--cvs has {len(listed):,} CVs, past the limit of {MOST_CVS:,}. Give a sample.", option="cvs")
    for done, (label, profession, content) in enumerate(listed, 1):
        try:
            text = _text_of(content) if isinstance(content, Path) else content
            if len(text) > MOST_CHARACTERS:
                raise UnswappableError(f"it is past the limit of {MOST_CHARACTERS:,} characters")
            cvs.append(CV(profession, template_of(text, label if isinstance(content, Path) else "")))
            origins.append(content if isinstance(content, Path) else done - 1)
        except UnswappableError as reason:
            left_out[str(reason)] += 1
            if left_out.total() <= _NAMED_IN_LOG:
                log.info(f"Left out {label}: {reason}.")
        progress.advance("Reading CVs", done, len(listed))
    if not cvs:
        reasons = "; ".join(f"{count:,} because {reason}" for reason, count in left_out.items()) or "it holds none"
        advice = f" Put {NAME} where the name goes." if NO_NAME in left_out else ""
        raise InputError(f"No CV in --cvs can be used: {reasons}.{advice}", option="cvs")
    return Applications(tuple(cvs), dict(left_out), tuple(origins))


def _files(folder: Path) -> Iterator[Listed]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden:
            yield path.name, "", path


def cv_rows(table: InputTable) -> Iterator[Listed]:
    has_professions = "profession" in map(column_key, table.columns)
    frame = table.read([table.column(name) for name in ("text", "profession")[: 1 + has_professions]])
    for number, (text, *profession) in enumerate(frame.iter_rows(), 1):
        yield f"row {number}", tidy(profession[0]) if profession else "", str(text or "")


def _text_of(path: Path) -> str:
    reader = {".pdf": _pdf_text, ".docx": _word_text, ".txt": plain_text, ".md": plain_text}.get(path.suffix.lower())
    if reader is None:
        raise UnswappableError("it is not a PDF, DOCX, TXT or Markdown file")
    if path.stat().st_size > MOST_BYTES:
        raise UnswappableError(f"it is past the limit of {MOST_BYTES // 2**20} MB")
    try:
        return reader(path)
    except UnswappableError:
        raise
    except Exception:  # The parsers raise many kinds of error on a damaged file, and some quote it.
        raise UnswappableError("it is damaged, or has a password") from None


def _pdf_text(path: Path) -> str:
    from pypdf import PdfReader

    pages = PdfReader(path).pages
    if len(pages) > MOST_PAGES:
        raise UnswappableError(f"it is past the limit of {MOST_PAGES} pages")
    return "\n".join(page.extract_text() for page in pages)


def _word_text(path: Path) -> str:
    """The header's paragraphs, and then the body's, with those in their tables and text boxes."""
    from docx import Document

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise UnswappableError(f"it unpacks past the limit of {MOST_UNPACKED_BYTES // 2**20} MB")
    document = Document(str(path))
    first = document.sections[0]
    header = first.first_page_header if first.different_first_page_header_footer else first.header
    # Word stores each text box a second time, for older readers.
    shown = ".//w:p[not(ancestor::*[local-name()='Fallback'])]"
    parts = (header.part.element, document.element.body)
    return "\n".join(_paragraph_text(paragraph) for part in parts for paragraph in part.xpath(shown))


def _paragraph_text(paragraph: Any) -> str:
    """Its own runs, with those in content controls, fields and tracked insertions, which `.text` leaves out."""
    runs = paragraph.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
    return "".join(run.text for run in runs if next(run.iterancestors(paragraph.tag)) is paragraph)
