"""The tool that tells how a study stands."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from nwbtui.core.study import Overview
from nwbtui.server.mcp.replies import READS, Offset, Reply, tool
from nwbtui.server.service import Service


class Rows(Overview, Reply):
    total: int


def add_to(server: MCPServer, service: Service) -> None:
    @tool(server, "See how a study stands", READS)
    async def study_status(
        path: Annotated[
            str, Field(description="The study's folder. A relative path starts at the first root.")
        ],
        recipe: Annotated[
            str | None, Field(description="The study's recipe, if not the nearest nwbtui-recipe.yaml.")
        ] = None,
        offset: Offset = 0,
    ) -> Rows:
        """Give a row for each session below a folder: the state of its raw data, clocks, trials, video, poses,
        units and DANDI checks, its next step, and whether its original may be deleted."""
        study = await service.overview(path, recipe)
        return Rows(rows=study.rows[offset:], problems=study.problems, total=len(study.rows))
