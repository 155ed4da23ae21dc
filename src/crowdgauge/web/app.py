"""The routes: two pages, uploads, and jobs with their downloads."""

import contextlib
import functools
import json
import mimetypes
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from ..errors import CrowdgaugeError, InputError, LimitError
from ..io.sources import Upload
from ..report.page import stylesheet
from ..results import plain
from . import analyse_page, plan_page
from .exchange import Submission, render
from .guards import Guard
from .jobs import Job, Jobs
from .reading_form import for_the_form
from .shelf import Shelf

MOST_UPLOAD_BYTES = 250_000_000
MOST_HELD_BYTES = 1_000_000_000
MOST_HELD_FILES = 2_000
MOST_HELD_JOBS = 100
MOST_FORM_BYTES = 100_000

_WAIT_SECONDS = 0.25
_WORK = {**plan_page.WORK, **analyse_page.WORK}
_FORMS: dict[str, Any] = {"plan": plan_page.FORMS, "analyse": analyse_page.FORMS}
_STATIC = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(runner: Jobs) -> Starlette:
    """The web app. It closes `runner` when it stops."""
    routes = [
        Route("/", lambda request: RedirectResponse("/plan")),
        *(Route(f"/{name}", functools.partial(_page, name)) for name in _FORMS),
        Route("/page.css", lambda request: Response(stylesheet(), media_type="text/css")),
        Route("/static/{name}", _static),
        Route("/api/uploads", _add_upload, methods=["POST"]),
        Route("/api/uploads/{token}", _remove_upload, methods=["DELETE"]),
        Route("/api/work/{kind}", _start_job, methods=["POST"]),
        Route("/api/jobs/{token}", _job_state),
        Route("/api/jobs/{token}", _cancel_job, methods=["DELETE"]),
        Route("/api/jobs/{token}/{name}", _download),
    ]

    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Any]]:
        uploads = Shelf[Upload](lambda upload: len(upload.data), MOST_HELD_BYTES, MOST_HELD_FILES)
        jobs = Shelf[Job](_job_bytes, MOST_HELD_BYTES, MOST_HELD_JOBS)
        with contextlib.closing(runner):
            yield {"runner": runner, "uploads": uploads, "jobs": jobs}

    handlers: dict[Any, Any] = {CrowdgaugeError: _refuse, ClientDisconnect: _refuse}
    guards = [Middleware(Guard)]
    return Starlette(routes=routes, middleware=guards, exception_handlers=handlers, lifespan=lifespan)


def _job_bytes(job: Job) -> int:
    return sum(map(len, job.outcome.files.values())) if job.outcome else 0


async def _page(name: str, request: Request) -> Response:
    return HTMLResponse(render(f"{name}.html", current=name, most_bytes=MOST_UPLOAD_BYTES, **_FORMS[name]))


async def _static(request: Request) -> Response:
    path = _found(_STATIC.get(request.path_params["name"]))
    return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])


async def _add_upload(request: Request) -> Response:
    data = await _body(request, MOST_UPLOAD_BYTES, "The command line takes larger files.")
    # The name only labels the bytes. It is never opened.
    upload = Upload(request.query_params.get("name", "upload")[-200:], data)
    return JSONResponse({"token": request.state.uploads.put(upload)})


async def _remove_upload(request: Request) -> Response:
    request.state.uploads.remove(request.path_params["token"])
    return Response(status_code=204)


async def _start_job(request: Request) -> Response:
    work = _found(_WORK.get(request.path_params["kind"]))
    submission = _submission(await _body(request, MOST_FORM_BYTES, "Shorten it."), request.state.uploads)
    job = request.state.runner.start(functools.partial(work, submission))
    return JSONResponse({"token": request.state.jobs.put(job)})


async def _job_state(request: Request) -> Response:
    """Answers as soon as the job ends, or after a short wait with how far it is."""
    job = _job(request)
    if not await run_in_threadpool(job.ended.wait, _WAIT_SECONDS):
        return JSONResponse({"step": plain(job.step)})
    if job.failure:
        return JSONResponse({"failure": for_the_form(job.failure.message, job.failure.field)})
    outcome = job.outcome
    return JSONResponse({"outcome": {"html": outcome.html, "files": list(outcome.files), **outcome.data}})


async def _cancel_job(request: Request) -> Response:
    if job := request.state.jobs.remove(request.path_params["token"]):
        job.cancelled.set()
    return Response(status_code=204)


async def _download(request: Request) -> Response:
    name = request.path_params["name"]
    content = _found(_found(_job(request).outcome).files.get(name))
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=mimetypes.guess_type(name)[0], headers=headers)


async def _refuse(request: Request, error: Exception) -> Response:
    failure = {"message": str(error), "field": getattr(error, "field", None)}
    return JSONResponse({"failure": failure}, 413 if isinstance(error, LimitError) else 400)


def _job(request: Request) -> Job:
    if job := request.state.jobs.get(request.path_params["token"]):
        return job
    raise InputError("This result is no longer held. Run it again.")


def _found(item: Any) -> Any:
    if item is None:
        raise HTTPException(404)
    return item


async def _body(request: Request, most: int, remedy: str) -> bytes:
    too_large = LimitError(f"This is over the web app's limit of {most / 1e6:g} MB. {remedy}")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


def _submission(body: bytes, uploads: Shelf[Upload]) -> Submission:
    """A form is a JSON object. Text is what was typed; a list holds the tokens of a field's uploads."""
    try:
        form = json.loads(body)
        fields = {name: value for name, value in form.items() if isinstance(value, str)}
        tokens = {name: dict.fromkeys(value) for name, value in form.items() if name not in fields}
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("The request is not a form from this app.") from error
    return Submission(fields, {name: _uploads(name, list(held), uploads) for name, held in tokens.items()})


def _uploads(field: str, tokens: list[str], uploads: Shelf[Upload]) -> tuple[Upload, ...]:
    held = tuple(filter(None, map(uploads.get, tokens)))
    if len(held) < len(tokens):
        raise InputError("This file is no longer held. Choose it again.", field)
    if sum(len(upload.data) for upload in held) > MOST_UPLOAD_BYTES:
        raise LimitError(f"Together these files are over {MOST_UPLOAD_BYTES / 1e6:g} MB.", field)
    return held
