"""The REST routes under /api/v1. Each is one call of the service."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import StreamingResponse

from nwbtui.core.library import Entry, Kind
from nwbtui.core.public_json import Learned, Packed, Report, Restored, Result, Verification
from nwbtui.core.review import Review
from nwbtui.core.study import Overview
from nwbtui.server import bodies
from nwbtui.server.bodies import typed
from nwbtui.server.events import events
from nwbtui.server.replies import reply
from nwbtui.server.service import Service
from nwbtui.server.shapes import Answered, SessionResult, SessionStatus
from nwbtui.sessions.root_scan import Scan

# The store counts in 64 bits.
_MOST = 2**62
_STREAM: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
After = Annotated[int, Query(ge=0, le=_MOST, description="Leave out the chat up to this number.")]
router = APIRouter(prefix="/api/v1")


@router.post("/scan", response_model=Scan)
async def scan(service: Served, body: bodies.Folder) -> Response:
    """List the recordings at or below a path, or in every root."""
    return reply(await service.scan(body.path))


@router.post("/study/status", response_model=Overview)
async def study_status(service: Served, body: bodies.Study) -> Response:
    """A row for each session below a folder, with its parts and its next step."""
    return reply(await service.overview(body.path, body.recipe))


@router.post("/study/recipe", response_model=Learned)
async def learn_recipe(service: Served, body: bodies.Learn) -> Response:
    """Propose a recipe from one session's folder, and save it in the output folder if asked to."""
    return reply(await service.recipe(body.path, body.say, typed(body.answers), body.save))


@router.get("/sessions", response_model=bodies.SessionList)
async def list_sessions(service: Served) -> Response:
    """Newest first."""
    return reply(bodies.SessionList(sessions=await service.list()))


@router.post("/sessions/initialize", response_model=Answered)
async def initialize(service: Served, body: bodies.Initialize) -> Response:
    """Start a conversion, or take up the one that this recording has. Does not wait for it."""
    values = typed(body.metadata)
    return reply(
        await service.start(
            body.dataset_path, values, timezone=body.timezone, overwrite=body.overwrite, recipe=body.recipe
        )
    )


@router.get("/sessions/{session_id}/status", response_model=SessionStatus)
async def status(service: Served, session_id: str) -> Response:
    """Its stage, its progress and its open questions."""
    return reply(await service.status(session_id))


@router.post("/sessions/{session_id}/clarify", response_model=Answered)
async def clarify(service: Served, session_id: str, body: bodies.Clarify) -> Response:
    """Answer in words, by field, or both. A stale revision gets 409."""
    return reply(
        await service.answer(session_id, body.user_input, typed(body.updated_metadata), body.revision)
    )


@router.get("/sessions/{session_id}/result", response_model=SessionResult)
async def result(service: Served, session_id: str, partial: bool = False) -> Response:
    """400 until the files are written and validated, unless a partial result will do."""
    return reply(await service.result(session_id, partial=partial))


@router.post("/sessions/{session_id}/cancel", response_model=SessionStatus)
async def cancel(service: Served, session_id: str) -> Response:
    """Stop its work, or take it off the queue. Its answers are kept."""
    return reply(await service.cancel(session_id))


@router.post("/sessions/{session_id}/retry", response_model=SessionStatus)
async def retry(service: Served, session_id: str, body: bodies.Retry | None = None) -> Response:
    """Look at the recording again, and carry on with the answers given so far."""
    return reply(await service.retry(session_id, overwrite=bool(body and body.overwrite)))


@router.get("/sessions/{session_id}/history", response_model=bodies.History)
async def history(service: Served, session_id: str) -> Response:
    """Each step that an agent took, oldest first."""
    return reply(bodies.History(history=await service.history(session_id)))


@router.get("/sessions/{session_id}/chat", response_model=bodies.Chat)
async def chat(service: Served, session_id: str, after: After = 0) -> Response:
    """The conversation, oldest first."""
    return reply(bodies.Chat(messages=await service.chat(session_id, after)))


@router.get("/sessions/{session_id}/events", response_class=StreamingResponse, responses=_STREAM)
async def stream(
    service: Served,
    session_id: str,
    after: After = 0,
    follow: bool = False,
    last_event_id: Annotated[int, Header(ge=0, le=_MOST)] = 0,
) -> Response:
    """Server-sent `chat` and `status` events, and `end` once the session is no longer busy."""
    await service.status(session_id)
    lines = events(service, session_id, max(after, last_event_id), follow)
    return StreamingResponse(lines, media_type="text/event-stream", headers={"Cache-Control": "no-store"})


@router.get("/incidents", response_model=bodies.Incidents)
async def incidents(service: Served) -> Response:
    """The faults that wait for a person. Retry one by its session."""
    return reply(bodies.Incidents(incidents=await service.incidents()))


@router.delete("/incidents/{incident_id}", response_model=bodies.Incidents)
async def dismiss_incident(service: Served, incident_id: str) -> Response:
    """Take it off the list. Its session can still be retried."""
    await service.dismiss_incident(incident_id)
    return await incidents(service)


@router.post("/files/validate", response_model=Report)
async def validate(service: Served, body: bodies.File) -> Response:
    """Run NWB Inspector on a file, as DANDI does."""
    return reply(await service.validate(body.path))


@router.post("/files/verify", response_model=Verification)
async def verify(service: Served, body: bodies.Verify) -> Response:
    """Check a file against its checksums, and against its source if one is given."""
    return reply(await service.verify(body.path, body.source))


@router.post("/files/add", response_model=Result)
async def add(service: Served, body: bodies.Add) -> Response:
    """Put sources into a finished file, or with none apply the recipe. Waits until that is done."""
    flags = body.model_dump(include={"replace", "separate", "recipe"})
    return reply(await service.add(body.path, body.sources, typed(body.values), **flags))


@router.post("/files/pack", response_model=Packed)
async def pack(service: Served, body: bodies.Pack) -> Response:
    """Zip what a file lacks, and prove that the two give the session's folder back."""
    return reply(await service.pack(body.path, body.source, overwrite=body.overwrite))


@router.post("/files/restore", response_model=Restored)
async def restore(service: Served, body: bodies.Restore) -> Response:
    """Give a packed session's folder back, inside the output folder."""
    return reply(await service.restore(body.path, body.folder, body.stream, body.rest))


@router.post("/files/review", response_model=Review)
async def review(service: Served, body: bodies.File) -> Response:
    """A file's issues, values and earlier fixes, with the stamp that a fix may carry."""
    return reply(await service.review(body.path))


@router.post("/files/fix", response_model=Review)
async def fix(service: Served, body: bodies.Fix) -> Response:
    """Change a file's metadata and validate it again. A stale stamp gets 409."""
    return reply(
        await service.fix(body.path, typed(body.values), safe=body.safe, undo=body.undo, stamp=body.stamp)
    )


@router.get("/library", response_model=bodies.Entries)
async def search_library(service: Served, words: str = "", kind: Kind | None = None) -> Response:
    """The entries that hold every word."""
    return reply(bodies.Entries(entries=await service.search_library(words, kind)))


@router.patch("/library/{kind}/{name:path}", response_model=Entry)
async def edit_library(service: Served, kind: Kind, name: str, body: bodies.LibraryEdit) -> Response:
    """Add an entry, or change some of its fields."""
    return reply(await service.edit_library(kind, name, typed(body.values)))


@router.delete("/library/{kind}/{name:path}", response_model=Entry)
async def remove_from_library(service: Served, kind: Kind, name: str) -> Response:
    """Forget an entry. Files that were written with it keep their values."""
    return reply(await service.remove_from_library(kind, name))
