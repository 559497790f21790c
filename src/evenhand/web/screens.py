"""The page's screens, and what each button does."""

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from aiohttp import BodyPartReader, web
from aiohttp.typedefs import Handler
from jinja2 import Environment, PackageLoader, StrictUndefined
from multidict import MultiDict, MultiMapping

from evenhand.errors import InputError, flag_of
from evenhand.folder import CONFIG
from evenhand.settings import as_list
from evenhand.web import workspace as storage
from evenhand.web.asking import Query, part_time_query, place_of, query_for, settings_in, unsaid, with_answers
from evenhand.web.forms import READING, Options, fields_of, for_a_new_file, posted_options, saved_options
from evenhand.web.guards import STORED_POLICY
from evenhand.web.jobs import PageJob, PageJobs, in_child
from evenhand.web.proposing import proposed, suits, with_plain_ends
from evenhand.web.repeating import choices_in_brief, command_line
from evenhand.web.sketch import ColumnSketch, FileSketch
from evenhand.web.tasks import EXAMPLES, QUESTIONS, TASKS, PageTask, fixes_for, task_of
from evenhand.web.words import ENDS, FACTS, VALUES, without_flags
from evenhand.web.worker import PREVIEW
from evenhand.web.workspace import NotThere, SavedRun, TooLarge, Workspace

_CHUNK = 2**20


class Screens:
    def __init__(self, root: str, workspace: Workspace, jobs: PageJobs) -> None:
        self._root, self._workspace, self._jobs = root, workspace, jobs
        self._sketches: dict[Path, dict[tuple[object, ...], FileSketch]] = {}
        self._templates = Environment(loader=PackageLoader("evenhand.web"), autoescape=True, undefined=StrictUndefined)
        self._templates.globals.update(link=self._link, as_list=as_list, in_brief=choices_in_brief, flag_of=flag_of)
        self._templates.globals.update(ENDS=ENDS, FACTS=FACTS, VALUES=VALUES)

    def routes(self) -> list[web.AbstractRouteDef]:
        root = self._root
        return [
            web.get(root, self.go_home),
            web.get(f"{root}/", self.home),
            web.static(f"{root}/static", Path(__file__).parent / "static"),
            web.post(f"{root}/files", self.receive),
            web.post(f"{root}/examples/{{task}}", self.take_example),
            web.get(f"{root}/files/{{file}}", self.preview),
            web.post(f"{root}/files/{{file}}/delete", self.delete_file),
            web.get(f"{root}/files/{{file}}/{{task}}", self.set_up),
            web.post(f"{root}/files/{{file}}/{{task}}", self.start),
            web.get(f"{root}/jobs/{{job}}", self.follow),
            web.get(f"{root}/jobs/{{job}}/progress", self.progress),
            web.post(f"{root}/jobs/{{job}}/cancel", self.cancel),
            web.post(f"{root}/compare", self.compare),
            web.get(f"{root}/runs/{{run:[^/]+}}", self.result),
            web.get(f"{root}/runs/{{run:[^/]+}}/{{name:[^/]+}}", self.run_file),
            web.post(f"{root}/runs/{{run:[^/]+}}/delete", self.delete_run),
        ]

    @web.middleware
    async def explaining(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """A refusal is a screen of its own, with a way back."""
        try:
            return await handler(request)
        except InputError as error:
            status = {NotThere: 404, TooLarge: 413}.get(type(error), 400)
            return self._show("problem", status, message=without_flags(str(error)))
        except OSError as error:
            return self._show("problem", 500, message=f"A file could not be read or written: {error.strerror}.")
        except web.HTTPNotFound:
            return self._show("problem", 404, message=str(NotThere()))

    async def go_home(self, _: web.Request) -> web.Response:
        raise self._go()

    async def home(self, _: web.Request) -> web.Response:
        runs, running = await asyncio.to_thread(self._workspace.runs), self._jobs.running
        idle = [path for path in self._workspace.idle_uploads() if not self._jobs.is_reading(path)]
        folder = self._workspace.folder.resolve()
        return self._show("home", runs=runs, running=running, idle=idle, examples=EXAMPLES, folder=folder)

    async def receive(self, request: web.Request) -> web.Response:
        if (request.content_length or 0) > storage.MOST_UPLOAD_BYTES + _CHUNK:
            raise TooLarge
        like = self._workspace.run(request.query["like"]) if "like" in request.query else None
        part = await (await request.multipart()).next() if request.content_type == "multipart/form-data" else None
        if not (isinstance(part, BodyPartReader) and part.filename):
            raise InputError("No file was chosen.")
        key = (await self._workspace.receive(part.filename, _chunks_of(part))).parent.name
        if like and (task := task_of(like.config)):
            raise self._go("files", key, task.key, like=like.name)
        raise self._go("files", key)

    async def take_example(self, request: web.Request) -> web.Response:
        _, path = _found(EXAMPLES, request.match_info["task"])

        async def whole() -> AsyncIterator[bytes]:
            yield path.read_bytes()

        raise self._go("files", (await self._workspace.receive(path.name, whole())).parent.name)

    async def preview(self, request: web.Request) -> web.Response:
        file, reading = self._workspace.upload(request.match_info["file"]), _reading(request.query)
        try:
            sketch = await self._sketch(file, reading)
        except InputError as refusal:
            return self._show("unread", file=file, kept=reading, query=query_for(refusal, {}))
        tasks = [(task, suits(task, sketch)) for task in QUESTIONS]
        return self._show("file", file=file, sketch=sketch, tasks=tasks, reading=reading)

    async def delete_file(self, request: web.Request) -> web.Response:
        file = self._workspace.upload(request.match_info["file"])
        self._refuse_if_being_read(file)
        self._workspace.delete_upload(file)
        raise self._go()

    async def set_up(self, request: web.Request) -> web.Response:
        """The form, filled in with likely columns or else `like` a saved run."""
        file, task = self._workspace.upload(request.match_info["file"]), _found(TASKS, request.match_info["task"])
        if "like" not in request.query:
            reading = _reading(request.query)
            sketch = await self._sketch(file, reading)
            options, note = proposed(task, sketch) | reading, "These columns are proposed. Check them before you run."
            return await self._form(file, task, options, note=note, query=part_time_query(task, sketch))
        like = self._workspace.run(request.query["like"])
        options, note = saved_options(task, like.config), "These are the earlier run's choices."
        if self._workspace.upload_of(like) != file:
            options = for_a_new_file(options)
        options |= _reading(request.query)
        if task == task_of(like.config) and (lost := like.config.keys() & {"predictor", "lexicon", "left-out"}):
            note += f" Only the command line can repeat all of it, as its config has {', '.join(sorted(lost))}."
        try:
            return await self._form(file, task, options, note=note)
        except InputError as refusal:
            return self._show("unread", file=file, kept={"like": like.name}, query=query_for(refusal, {}))

    async def start(self, request: web.Request) -> web.Response:
        file, task = self._workspace.upload(request.match_info["file"]), _found(TASKS, request.match_info["task"])
        form = await _texts_of(request)
        options = with_answers(task, posted_options(task, form), form)
        if unsaid(task, options):
            options = with_plain_ends(options, await self._sketch(file, options, or_earlier=True))
        if refusal := unsaid(task, options):
            return await self._form(file, task, options, refusal)
        job = PageJob(task.title, self._workspace.new_run(task.command, file), task.key, options, file)
        self._jobs.start(job, task.command)
        raise self._go("jobs", job.folder.name)

    async def compare(self, request: web.Request) -> web.Response:
        form = await _texts_of(request)
        runs = sorted(map(self._workspace.run, dict.fromkeys(form.getall("run", []))), key=lambda run: run.made)
        if len(runs) < 2:
            raise InputError("Tick two runs to compare.")
        # Last year's file is often audited after this year's.
        if "baseline" not in form:
            return self._show("baseline", runs=runs)
        runs.sort(key=lambda run: run.name != form["baseline"])
        options = {"runs": [str(run.folder) for run in runs]}
        job = PageJob("Comparing runs", self._workspace.new_run("compare"), "compare", options, None)
        self._jobs.start(job, "compare")
        raise self._go("jobs", job.folder.name)

    async def follow(self, request: web.Request) -> web.Response:
        """Progress, and then the result, or the form again with what is to be settled."""
        job = _found(self._jobs.by_key, request.match_info["job"])
        if job.is_done:
            raise self._go("runs", job.folder.name)
        if job in self._jobs.running:
            return self._show("job", job=job)
        if job.upload is None:
            raise job.refusal or self._go()
        file, note = self._workspace.upload(job.upload.parent.name), "" if job.refusal else "The run was cancelled."
        return await self._form(file, TASKS[job.task], job.options, job.refusal, note)

    async def progress(self, request: web.Request) -> web.Response:
        job = _found(self._jobs.by_key, request.match_info["job"])
        step, done, total = job.step
        seconds, is_running = int(time.monotonic() - job.started), job in self._jobs.running
        return web.json_response(
            {"running": is_running, "step": step, "done": done, "total": total, "seconds": seconds}
        )

    async def cancel(self, request: web.Request) -> web.Response:
        await self._jobs.cancel(request.match_info["job"])
        raise self._go("jobs", request.match_info["job"])

    async def result(self, request: web.Request) -> web.Response:
        run = await self._run(request)
        upload = self._workspace.upload_of(run)
        return self._show(
            "run",
            run=run,
            upload=upload,
            task=task_of(run.config),
            fixes=fixes_for(run.config) if upload and run.badge_kind != "no_gap" else [],
            others=[other for other in self._workspace.runs() if other.audit == run.audit and other != run],
            command=command_line(run) if run.config else "",
            config=(run.folder / CONFIG).read_text(encoding="utf-8") if run.config else "",
        )

    async def run_file(self, request: web.Request) -> web.StreamResponse:
        run, name = await self._run(request), request.match_info["name"]
        if name not in run.files:
            raise NotThere
        headers = {"Content-Security-Policy": STORED_POLICY}
        if "download" in request.query or not name.endswith(".html"):
            headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name)}"
        return web.FileResponse(run.folder / name, headers=headers)

    async def delete_run(self, request: web.Request) -> web.Response:
        run = await self._run(request)
        self._refuse_if_being_read(self._workspace.upload_of(run))
        self._workspace.delete_run(run)
        raise self._go()

    def _refuse_if_being_read(self, upload: Path | None) -> None:
        if upload and self._jobs.is_reading(upload):
            raise InputError("Another run is reading this file. Wait for it, or cancel it.")

    async def _run(self, request: web.Request) -> SavedRun:
        return await asyncio.to_thread(self._workspace.run, request.match_info["run"])

    async def _sketch(self, file: Path, options: Options, or_earlier: bool = False) -> FileSketch:
        """After a refusal, which may be of these very options, an earlier sketch of the file will do."""
        reading = {option: options.get(option) for option in READING}
        sketches, key = self._sketches.setdefault(file, {}), tuple(reading.values())
        if key not in sketches:
            if or_earlier and sketches:
                return [*sketches.values()][-1]
            found = await in_child(PREVIEW, {"file": str(file), **reading})
            columns = [ColumnSketch(**column) for column in found.pop("columns")]
            sketches[key] = FileSketch(columns, **found)
        return sketches[key]

    async def _form(
        self,
        file: Path,
        task: PageTask,
        options: Options,
        refusal: InputError | None = None,
        note: str = "",
        query: Query | None = None,
    ) -> web.Response:
        fields, place = fields_of(task), query.beside if query else None
        if refusal:
            query, place = query_for(refusal, options), place_of(refusal, options)
        options = {
            option: value
            for option, value in options.items()
            if value != [] and not (query and option == query.replaces)
        }
        # A choice that is folded away could shape the result unseen.
        shown = [field for field in fields if field.option in (*task.first, *options, place)]
        return self._show(
            "form",
            file=file,
            task=task,
            sketch=await self._sketch(file, options, or_earlier=refusal is not None),
            reading={option: options[option] for option in READING if option in options},
            shown=shown,
            folded=[field for field in fields if field not in shown],
            options=options,
            query=query,
            place=place if any(field.option == place for field in shown) else None,
            note=note,
        )

    def _link(self, *parts: str, **query: str) -> str:
        path = "/".join(quote(part, safe="") for part in parts)
        return f"{self._root}/{path}{'?' if query else ''}{urlencode(query)}"

    def _go(self, *parts: str, **query: str) -> web.HTTPSeeOther:
        return web.HTTPSeeOther(self._link(*parts, **query))

    def _show(self, name: str, status: int = 200, **values: Any) -> web.Response:
        text = self._templates.get_template(f"{name}.html").render(
            limit=storage.MOST_UPLOAD_BYTES, too_large=TooLarge(), **values
        )
        return web.Response(
            body=text.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8"
        )


def _found(among: dict[str, Any], key: str) -> Any:
    if key not in among:
        raise NotThere
    return among[key]


def _reading(query: MultiMapping[str]) -> dict[str, str]:
    """How to open the file, from earlier answers and the latest one."""
    given = {**query, **dict(settings_in(query))}
    return {option: given[option] for option in READING if given.get(option)}


async def _texts_of(request: web.Request) -> MultiDict[str]:
    """A browser changes the line breaks in a value, such as a spreadsheet's heading, and they are changed back."""
    fields = (await request.post()).items()
    return MultiDict((name, value.replace("\r\n", "\n")) for name, value in fields if isinstance(value, str))


async def _chunks_of(part: BodyPartReader) -> AsyncIterator[bytes]:
    while chunk := await part.read_chunk(_CHUNK):
        yield chunk
