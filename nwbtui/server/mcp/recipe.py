"""The tool that learns a study's recipe."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from nwbtui.core.public_json import Learned
from nwbtui.server.mcp.replies import Reply, changes, tool
from nwbtui.server.service import Service


class RecipeReply(Learned, Reply):
    pass


def add_to(server: MCPServer, service: Service) -> None:
    @tool(server, "Learn a recipe from one session", changes(destructive=False, idempotent=True))
    async def recipe(
        path: Annotated[str, Field(description="The folder of one session that has all its parts.")],
        say: Annotated[
            list[str] | None,
            Field(description='What the user told you, such as "line 3 is reward".', max_length=200),
        ] = None,
        answers: Annotated[
            dict[str, str] | None, Field(description="The user's, by each question's field.")
        ] = None,
        save: Annotated[
            str | None,
            Field(description='A file or folder in the output folder. With ".", every session finds it.'),
        ] = None,
    ) -> RecipeReply:
        """Propose which line aligns each table, task log and video, with the evidence. Nothing is written without
        save. Never guess the name of a line or a brain area: ask the user. Each call starts from the saved recipe."""
        return RecipeReply.from_shape(await service.recipe(path, say or [], answers, save))
