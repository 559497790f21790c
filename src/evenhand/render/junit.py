"""A result as JUnit XML, which CI services show as tests: one for each primary estimate."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evenhand.errors import InputError
from evenhand.estimates import Estimate
from evenhand.files import replacing
from evenhand.render.wording import badge, caption, with_interval
from evenhand.result import Result
from evenhand.settings import Gate

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def check_junit(path: Path) -> None:
    """Refuse to replace anything but an earlier JUnit file."""
    if path.exists() and not _is_junit(path):
        raise InputError(
            f"--junit would overwrite {path}, which is not a JUnit file. Give another name.", option="junit"
        )


def discard_junit(path: str | Path) -> None:
    """Remove an earlier run's tests, which CI would show as those of a run that is refused."""
    if _is_junit(file := Path(path).expanduser()):
        file.unlink()


def _is_junit(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return (start := file.read(200)) == b"" or b"<testsuite" in start


def write_junit(result: Result, path: Path, gate: Gate | None) -> None:
    """A test fails if its estimate trips the gate: by default `gap`, or `worse` for a comparison."""
    gate = gate or ("worse" if result.audit == "compare" else "gap")
    suite = Element("testsuite", name=result.title or result.audit)
    for estimate in result.primary:
        _add_estimate(suite, result, estimate, gate)
    if problem := result.incomplete or (None if result.primary else "There is no headline to judge."):
        case = SubElement(suite, "testcase", classname=f"evenhand.{result.audit}", name="The audit is complete")
        SubElement(case, "error", message=problem)
    counts = {name: str(len(suite.findall(f"testcase/{tag}"))) for name, tag in _COUNTS.items()}
    suite.attrib |= {"tests": str(len(suite)), **counts}
    root = Element("testsuites", suite.attrib)
    root.append(suite)
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, "unicode"))
    # The run itself may have made a file of this name.
    check_junit(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_text(f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n', encoding="utf-8")


def _add_estimate(suite: Element, result: Result, estimate: Estimate, gate: Gate) -> None:
    case = SubElement(suite, "testcase", classname=f"evenhand.{result.audit}", name=caption(estimate, result.primary))
    message = f"{badge(estimate)}: {with_interval(estimate)}"
    if Result(audit=result.audit, estimates=[estimate]).fails(gate):
        SubElement(case, "failure", message=message, type=str(estimate.verdict))
    elif estimate.verdict == "inconclusive":
        SubElement(case, "skipped", message=message)
    said = (f.text for f in result.annotated_findings if any(subject.key == estimate.key for subject in f.about))
    SubElement(case, "system-out").text = "\n".join([message, *said])
