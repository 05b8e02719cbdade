"""Tools that send files to DANDI."""

import asyncio
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from nwbtui.core.upload import License, Upload, UploadRequest
from nwbtui.server import uploads
from nwbtui.server.mcp.replies import READS, Reply, changes, tool
from nwbtui.server.service import Service


class UploadReply(Upload, Reply):
    pass


def add_to(server: MCPServer, service: Service) -> None:
    @tool(server, "Upload to DANDI", changes(destructive=True, idempotent=True, online=True))
    async def upload(
        paths: Annotated[list[str], Field(description="NWB files, or folders of them.")],
        dandiset: Annotated[str | None, Field(description="The six digits that the user gave.")] = None,
        create: Annotated[str | None, Field(description="Or the user's title for a new dandiset.")] = None,
        description: str | None = None,
        license: License | None = None,
        embargo: bool = False,
        instance: Annotated[str | None, Field(description="dandi or dandi-sandbox.")] = None,
        replace: bool = False,
        dry_run: Annotated[bool, Field(description="Run DANDI's checks, with no network.")] = False,
        confirm: Annotated[str | None, Field(description="The upload_id, once the user has agreed.")] = None,
    ) -> UploadReply:
        """Without `confirm` this sends nothing, and gives a plan. Show the user its destination and files: an
        upload makes data public unless the dandiset is embargoed. Only when the user agrees, call it again with
        `confirm`, and follow it with upload_status."""
        request = UploadRequest(
            paths=paths,
            dandiset=dandiset,
            create=create,
            description=description,
            license=license,
            embargo=embargo,
            instance=instance,
            replace=replace,
            dry_run=dry_run,
        )
        return UploadReply.from_shape(await asyncio.to_thread(uploads.start, service, request, confirm))

    @tool(server, "Follow an upload", READS)
    async def upload_status(upload_id: str) -> UploadReply:
        """How an upload stands. A file is at the archive only if its digest_matches is true."""
        return UploadReply.from_shape(await asyncio.to_thread(uploads.status, service, upload_id))

    @tool(server, "Cancel an upload", changes(destructive=False, idempotent=True))
    async def cancel_upload(upload_id: str) -> UploadReply:
        """Stop an upload. What was sent stays, and the same request carries it on later."""
        return UploadReply.from_shape(await asyncio.to_thread(uploads.cancel, service, upload_id))
