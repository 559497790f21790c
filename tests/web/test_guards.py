"""The page's guards, tried against a page of the test's own on loopback."""

import asyncio
import json
import os
import threading
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from conftest import run_cli
from multidict import MultiDict

import evenhand
from evenhand.web import workspace
from evenhand.web.asking import with_answers
from evenhand.web.forms import posted_options, saved_options
from evenhand.web.jobs import PageJobs
from evenhand.web.server import serving_page
from evenhand.web.tasks import TASKS

FORM = {"Content-Type": "multipart/form-data; boundary=edge"}


class Client:
    def __init__(self, address, once):
        self.url, self.once = urlsplit(address), urlsplit(once).path

    def send(self, path="", body=None, root=None, **headers):
        connection = HTTPConnection(self.url.netloc, timeout=60)
        headers = {"Origin": f"http://{self.url.netloc}", **FORM, **headers}
        target = (self.url.path if root is None else root) + path
        sent = {name: value for name, value in headers.items() if value}
        connection.request("GET" if body is None else "POST", target, body, sent)
        return connection.getresponse()


def upload(name, content=b"Sex,Hired\nF,no\n"):
    head = f'--edge\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    return head.encode() + content + b"\r\n--edge--\r\n"


def uploads():
    return list(Path("runs/.uploads").glob("*/*"))


@pytest.fixture
def page():
    loop, serving = asyncio.new_event_loop(), serving_page(Path("runs"))
    client = Client(*loop.run_until_complete(serving.__aenter__()))
    (thread := threading.Thread(target=loop.run_forever)).start()
    yield client
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.run_until_complete(serving.__aexit__(None, None, None))
    loop.close()


def test_it_is_on_loopback_and_needs_its_token(page):
    assert (page.url.hostname, page.send().status) == ("127.0.0.1", 200)
    for root in ("/", page.url.path[:-2] + "/", "/static/page.css", "/%C3%A9/"):
        refused = page.send(root=root)
        assert (refused.status, page.url.path[1:-1] in refused.read().decode()) == (403, False)


def test_the_browsers_address_works_once(page):
    assert page.send(root=page.once).headers["Location"] == page.url.path
    assert page.send(root=page.once).status == 403


def test_another_host_or_origin_is_refused(page):
    assert page.send(Host=f"example.invalid:{page.url.port}").status == 403
    for origin in ("http://example.invalid", "http://127.0.0.1:1", "null", None):
        assert page.send("files", upload("a.csv"), Origin=origin).status == 403
    assert uploads() == []


def test_every_answer_has_the_strict_policy(page):
    for answer in (page.send(), page.send("runs/none"), page.send(root="/")):
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        assert answer.headers["Cache-Control"] == "no-store"


def test_an_oversized_upload_is_refused_before_it_is_sent(page):
    refused = page.send("files", b"", **{"Content-Length": str(3 * 2**30)})
    assert (refused.status, "limit of 2 GB" in refused.read().decode()) == (413, True)


def test_an_upload_of_no_stated_length_is_cut_off_and_removed(page, monkeypatch):
    monkeypatch.setattr(workspace, "MOST_UPLOAD_BYTES", 1000)
    assert page.send("files", iter([upload("a.csv", b"x" * 2000)])).status == 413
    assert uploads() == []


@pytest.mark.parametrize("name", ["../../../out.csv", "C:\\\\hr\\\\out.csv", "é" * 300 + "out.csv", ".out.csv"])
def test_an_upload_is_private_whatever_its_name(page, name):
    assert page.send("files", upload(name)).status == 303
    (path,) = uploads()
    assert list(Path().rglob("*out.csv")) == [path]
    assert os.name == "nt" or not any(each.stat().st_mode & 0o077 for each in (path, *path.parents[:2]))


@pytest.mark.skipif(os.name == "nt", reason="Links need a privilege there")
def test_only_a_runs_own_files_are_served_or_deleted(page):
    evenhand.Result(audit="x").save("runs/one")
    evenhand.Result(audit="x").save("elsewhere")
    Path("runs/linked").symlink_to("../elsewhere")
    Path("runs/one/notes.txt").write_text("Mine")
    Path("runs/one/estimates.csv").unlink()
    Path("runs/one/estimates.csv").symlink_to("notes.txt")
    assert page.send("runs/one/report.html").headers["Content-Security-Policy"].startswith("sandbox allow-scripts ")
    others = ("one/notes.txt", "one/estimates.csv", "linked/report.html", "..%2Felsewhere/report.html")
    assert {page.send(f"runs/{path}").status for path in others} == {page.send("files/..%2Fone").status} == {404}
    assert page.send("runs/one/delete", b"", **{"Content-Type": None}).status == 303
    assert [path.name for path in Path("runs/one").iterdir()] == ["notes.txt"]


def test_an_upload_is_not_deleted_while_a_run_reads_it(page, monkeypatch):
    page.send("files", upload("a.csv"))
    (path,) = uploads()
    with monkeypatch.context() as during_a_run:
        during_a_run.setattr(PageJobs, "running", [SimpleNamespace(upload=path)])
        assert "Another run is reading" in page.send(f"files/{path.parent.name}/delete", b"").read().decode()
        assert uploads() == [path]
    assert page.send(f"files/{path.parent.name}/delete", b"").status == 303
    assert uploads() == []


def test_a_damaged_run_does_not_hide_the_others(page):
    evenhand.Result(audit="x", title="<b>Whole").save("runs/{whole} #1")
    Path("runs/damaged").mkdir()
    Path("runs/damaged/result.json").write_text(json.dumps([1]))
    assert "&lt;b&gt;Whole" in page.send().read().decode()
    assert page.send("runs/%7Bwhole%7D%20%231").status == 200


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_no_request_or_saved_config_names_a_path_a_model_or_code(task):
    risky = ("file", "out", "config", "junit", "predictor", "trust", "trust_config", "lexicon", "example")
    form = MultiDict(dict.fromkeys(risky, "py:theirs:f"), group="Sex")
    form.update({f"answer-{place}": f"{option}:py:theirs:f" for place, option in enumerate(risky)})
    assert with_answers(task, posted_options(task, form), form) == {"group": ["Sex"]}
    assert saved_options(task, form) == {"group": "Sex"}


def test_a_port_in_use_is_one_line(page):
    ran = run_cli("ui", "--no-browser", "--port", page.url.port)
    assert (ran.code, "in use" in ran.err) == (2, True)
