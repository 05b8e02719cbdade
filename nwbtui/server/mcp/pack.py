"""Tools that let an original go, and give it back."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from nwbtui.core.public_json import Packed, Restored
from nwbtui.server.mcp.conversions import NwbPath
from nwbtui.server.mcp.replies import Reply, changes, tool
from nwbtui.server.service import Service


class PackReply(Packed, Reply):
    pass


class RestoreReply(Restored, Reply):
    pass


def add_to(server: MCPServer, service: Service) -> None:
    @tool(server, "Pack what an NWB file lacks", changes(destructive=False, idempotent=True))
    async def pack(
        path: NwbPath,
        source: Annotated[str | None, Field(description="The session's folder, if it has moved.")] = None,
    ) -> PackReply:
        """Write a zip beside the file with all else in the session's folder, and prove that the two give that
        folder back byte for byte. It deletes nothing. This reads all of the data, so it can take minutes."""
        return PackReply.from_shape(await service.pack(path, source))

    @tool(server, "Restore a packed session", changes(destructive=False, idempotent=True))
    async def restore(
        path: NwbPath,
        folder: Annotated[str, Field(description="A new folder inside the server's output folder.")],
        stream: Annotated[str | None, Field(description="Only this stream, such as imec0.ap.")] = None,
    ) -> RestoreReply:
        """Make a folder hold what a packed session's folder held. It never overwrites, and can take minutes."""
        return RestoreReply.from_shape(await service.restore(path, folder, stream))
