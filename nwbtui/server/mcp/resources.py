"""Sessions, reports and schemas as JSON documents, bounded as the tools' replies are."""

import json

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError

from nwbtui.core.board import Message, Task
from nwbtui.core.public_json import Dataset, Question, Report, Result, Shape, Value, Verification
from nwbtui.server.mcp.conversions import SessionList, status_of
from nwbtui.server.mcp.replies import Reply, failing_as
from nwbtui.server.service import Service

JSON = "application/json"
SHAPES: tuple[type[Shape], ...] = (Dataset, Result, Report, Verification, Value, Question, Message, Task)


class Reports(Reply):
    reports: list[Report]


def add_to(server: MCPServer, service: Service) -> None:
    @server.resource("nwbtui://sessions", title="Sessions", mime_type=JSON)
    async def sessions() -> str:
        """Running and past conversions, newest first."""
        with failing_as(ResourceError, "the sessions"):
            found = await service.list()
            return SessionList(sessions=found, total=len(found)).fitted().to_json()

    @server.resource("nwbtui://sessions/{session_id}", title="A session", mime_type=JSON)
    async def session(session_id: str) -> str:
        """One conversion's status, questions, metadata, files and receipt."""
        with failing_as(ResourceError, "a session"):
            return (await status_of(service, session_id)).fitted().to_json()

    @server.resource("nwbtui://sessions/{session_id}/reports", title="A session's reports", mime_type=JSON)
    async def reports(session_id: str) -> str:
        """The validation report of each of a session's NWB files."""
        with failing_as(ResourceError, "a session's reports"):
            saved = [Report.model_validate(each.model_dump()) for each in await service.reports(session_id)]
            return Reports(reports=saved).fitted().to_json()

    for shape in SHAPES:
        _add_schema(server, shape)


def _add_schema(server: MCPServer, shape: type[Shape]) -> None:
    name = shape.__name__.lower()

    @server.resource(
        f"nwbtui://schemas/{name}",
        name=f"{name}_schema",
        description=f"The JSON Schema of a {shape.__name__}.",
        mime_type="application/schema+json",
    )
    def schema() -> str:
        return json.dumps(shape.model_json_schema())
