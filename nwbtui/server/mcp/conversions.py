"""Tools for recordings, their sessions and NWB files."""

import asyncio
import time
from contextlib import nullcontext
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from nwbtui.core.public_json import FIELDS, Report, Result, Stage, Verification
from nwbtui.core.review import Revision
from nwbtui.server.mcp.replies import READS, Offset, Reply, changes, tool
from nwbtui.server.service import Service
from nwbtui.server.shapes import SessionResult, SessionStatus
from nwbtui.sessions.confined import from_assistant
from nwbtui.sessions.root_scan import Scan
from nwbtui.sessions.sessions import POLL_SECONDS

# Clients commonly give up on a call after a minute.
MOST_WAIT_SECONDS = 50

SessionId = Annotated[str, Field(description="From convert or list_sessions.")]
NwbPath = Annotated[str, Field(description="An NWB file inside the server's roots or output folder.")]
Values = Annotated[
    dict[str, str] | None,
    Field(
        description='Text by field, as people type it: {"species": "mouse", "age": "8 weeks"}. Only what the '
        f"user or a named source stated. Fields: {', '.join(FIELDS)}."
    ),
]


class Recordings(Scan, Reply):
    total: int


class Status(SessionStatus, SessionResult, Reply):
    """`busy` is true while work runs or is to come. The files and their issues are final once it is false."""


class Heard(SessionStatus, Reply):
    """`message` is what nwbtui said in reply, including anything that it did not understand."""

    message: str


class Cancelled(SessionStatus, Reply):
    pass


class SessionList(Reply):
    sessions: list[SessionStatus]
    total: int


class Validated(Report, Reply):
    pass


class Added(Result, Reply):
    pass


class Verified(Verification, Reply):
    pass


class Fixed(Report, Reply):
    """The report after the fix. `history` is newest first, and `notes` tell what else the fix did."""

    history: list[Revision]
    notes: list[str]


async def status_of(service: Service, session_id: str) -> Status:
    """Read again if the session changed between its two halves."""
    while True:
        status = await service.status(session_id)
        result = await service.result(session_id, partial=True)
        if result.revision == status.revision:
            return Status.model_validate(result.model_dump() | status.model_dump())


def add_to(server: MCPServer, service: Service) -> None:
    _add_sessions(server, service)
    _add_files(server, service)


def _add_sessions(server: MCPServer, service: Service) -> None:
    @tool(server, "Find recordings", READS)
    async def scan(
        path: Annotated[
            str | None, Field(description="Every root if absent. A relative path starts at the first root.")
        ] = None,
        offset: Offset = 0,
    ) -> Recordings:
        """List the recordings at or below a folder, with their format, size, notes and problems.
        Give a dataset_path to convert."""
        found = await service.scan(path)
        return Recordings(
            datasets=found.datasets[offset:], warnings=found.warnings, total=len(found.datasets)
        )

    @tool(server, "Convert a recording", changes(destructive=True, idempotent=False, online=True))
    async def convert(
        path: Annotated[str, Field(description="One recording: a dataset_path from scan.")],
        values: Values = None,
        timezone: Annotated[
            str | None, Field(description="The rig's IANA time zone, such as Europe/Berlin, if you know it.")
        ] = None,
        overwrite: Annotated[
            bool, Field(description="Replace an existing NWB file. Only if the user asks for that.")
        ] = False,
        recipe: Annotated[
            str | None, Field(description="The study's recipe, if not the nearest nwbtui-recipe.yaml.")
        ] = None,
    ) -> Heard:
        """Start converting one recording to NWB. Returns at once with the session_id and any questions, while
        the work goes on: follow it with get_status. Calling it again gives the same session, and resumes one
        that failed or was cancelled. The recording is never changed, and no file is replaced without
        overwrite."""
        with from_assistant():
            return Heard.from_shape(
                await service.start(path, values, timezone=timezone, overwrite=overwrite, recipe=recipe)
            )

    @tool(server, "Get a session's status and result", READS)
    async def get_status(
        session_id: SessionId,
        wait_seconds: Annotated[
            float,
            Field(ge=0, le=MOST_WAIT_SECONDS, description="Wait up to this long for busy to become false."),
        ] = 0,
    ) -> Status:
        """A session's progress, open questions, metadata with sources, NWB files, validation issues, warnings
        and receipt. If busy is still true after the wait, call again. Questions can be answered while it is
        busy. A failed session has its cause and remedies in error."""
        deadline = time.monotonic() + wait_seconds
        while time.monotonic() < deadline and (await service.status(session_id)).busy:
            await asyncio.sleep(2 * POLL_SECONDS)
        return await status_of(service, session_id)

    @tool(server, "List sessions", READS)
    async def list_sessions(
        stage: Stage | None = None,
        asking: Annotated[bool, Field(description="Only those with an open question.")] = False,
        offset: Offset = 0,
    ) -> SessionList:
        """List running and past conversions, newest first, including those started in the app or by other
        clients. Use get_status for one session's metadata and files."""
        found = [
            each
            for each in await service.list()
            if stage in (None, each.workflow_stage) and (each.questions or not asking)
        ]
        return SessionList(sessions=found[offset:], total=len(found))

    @tool(server, "Answer a question", changes(destructive=True, idempotent=False, online=True))
    async def answer(
        session_id: SessionId,
        values: Values = None,
        text: Annotated[
            str | None, Field(description="The user's own words, in reply to clarification_prompt.")
        ] = None,
        revision: Annotated[
            int | None,
            Field(description="From get_status: refuse the answer if the session has changed since."),
        ] = None,
    ) -> Heard:
        """Answer a session's questions, or correct its metadata. Use values for a question that has a field,
        and text for one that has none. It is recorded as your word and replaces any earlier value, so
        never guess. Read message for what was understood, then call get_status with wait_seconds while the
        answer is carried to the file."""
        with from_assistant():
            return Heard.from_shape(await service.answer(session_id, text, values, revision))

    @tool(server, "Cancel a conversion", changes(destructive=True, idempotent=True))
    async def cancel(session_id: SessionId) -> Cancelled:
        """Stop a running or queued conversion and discard its unfinished file. The recording and the answers
        are kept, and convert starts it again."""
        return Cancelled.from_shape(await service.cancel(session_id))


def _add_files(server: MCPServer, service: Service) -> None:
    @tool(server, "Validate an NWB file", READS)
    async def validate(path: NwbPath, offset: Offset = 0) -> Validated:
        """Check any NWB file against the schema and NWB Inspector's best practices, and list its issues.
        issue_count counts them all. Use fix for those that metadata can mend."""
        report = await service.validate(path)
        return Validated.from_shape(report, issues=report.issues[offset:])

    @tool(server, "Fix an NWB file's metadata", changes(destructive=True, idempotent=False))
    async def fix(
        path: NwbPath,
        values: Values = None,
        safe: Annotated[
            bool, Field(description="Put values that are there into NWB's form, such as P60 to P60D.")
        ] = False,
        undo: Annotated[bool, Field(description="Take back the latest fix. Give it alone.")] = False,
    ) -> Fixed:
        """Change an NWB file's metadata in place, all or nothing, and validate it again. Samples are never
        changed. Besides fields, values takes places such as "/acquisition/Lick@description",
        "/acquisition/Lick/data@unit" and "location:0-31" (electrode rows). An empty text clears a value."""
        # An undo brings back earlier values, with the sources that they had.
        with nullcontext() if undo else from_assistant():
            review = await service.fix(path, values, safe=safe, undo=undo)
        return Fixed.from_shape(review.report, history=review.history[::-1], notes=review.notes)

    @tool(server, "Add to an NWB file", changes(destructive=True, idempotent=True))
    async def add(
        path: NwbPath,
        sources: Annotated[
            list[str] | None,
            Field(description="Sortings, tables, task logs, videos, poses or photometry. Else the recipe's."),
        ] = None,
        values: Values = None,
        replace: Annotated[
            bool, Field(description="Swap a source for its new version. Only if the user asks for that.")
        ] = False,
        separate: Annotated[bool, Field(description="Write a small file of processed data instead.")] = False,
        recipe: Annotated[str | None, Field(description="If not the nearest nwbtui-recipe.yaml.")] = None,
    ) -> Added:
        """Put sources into a finished file, with no need of the raw data, and validate it again. A source with
        a question is left out: call again with the answer in values, under the question's field."""
        with from_assistant():
            result = await service.add(
                path, sources or (), values, replace=replace, separate=separate, recipe=recipe
            )
        return Added.from_shape(result)

    @tool(server, "Verify an NWB file's data", READS)
    async def verify(
        path: NwbPath,
        source: Annotated[str | None, Field(description="The recording, to compare with it too.")] = None,
    ) -> Verified:
        """Check a file that nwbtui wrote against its stored checksums. This reads all of the data, so it can
        take minutes. A session whose verified is true has been checked already."""
        return Verified.from_shape(await service.verify(path, source))
