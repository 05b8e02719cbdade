"""Uploads for REST and MCP, and their REST routes."""

import asyncio
import functools

from fastapi import APIRouter, Response
from pydantic import Field

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.upload import License, Upload, UploadRequest
from nwbtui.dandi.instances import NAMED, instance_named
from nwbtui.dandi.uploads import Uploads, plan_apart
from nwbtui.server.bodies import Body, Name, Text
from nwbtui.server.replies import reply
from nwbtui.server.routes import Served
from nwbtui.server.service import Service
from nwbtui.sessions import root_scan

router = APIRouter(prefix="/api/v1")


class UploadBody(Body):
    paths: list[Name] = Field(min_length=1, max_length=10_000)
    dandiset: Name | None = None
    create: Name | None = None
    description: Text | None = None
    license: License | None = None
    embargo: bool = False
    instance: Name | None = None
    replace: bool = False
    dry_run: bool = False
    confirm: Name | None = None


def _within_roots(service: Service, upload: Upload) -> Upload:
    for asset in upload.assets:
        service.roots.inside(asset.source)
    return upload


def start(service: Service, request: UploadRequest, confirm: str | None) -> Upload:
    """Gives the plan, and starts it only if `confirm` is that plan's id."""
    if instance_named(request.instance) not in (*NAMED.values(), instance_named(None)):
        remedies = [
            "Give dandi or dandi-sandbox.",
            "Or start the server with that address in DANDI_INSTANCE.",
        ]
        raise NwbtuiError("not_allowed", "This server may not upload to that archive.", remedies)
    request.paths = [
        str(path) for path in map(functools.partial(root_scan.whole, service.roots), request.paths)
    ]
    planned = _within_roots(service, plan_apart(request))
    if request.dry_run or confirm is None:
        return planned
    if confirm != planned.upload_id:
        remedy = "Ask again without `confirm`, show the user the plan, and then give its `upload_id`."
        raise NwbtuiError(
            "not_confirmed", "These files and this destination are not the confirmed ones.", [remedy]
        )
    return Uploads(service.sessions).start(planned)


def status(service: Service, upload_id: str) -> Upload:
    return _within_roots(service, Uploads(service.sessions).get(upload_id))


def cancel(service: Service, upload_id: str) -> Upload:
    return Uploads(service.sessions).cancel(status(service, upload_id).upload_id)


@router.post("/uploads", response_model=Upload)
async def upload(service: Served, body: UploadBody) -> Response:
    """Plan an upload to DANDI. It starts only when `confirm` is the `upload_id` that the same request gave."""
    request = UploadRequest(**body.model_dump(exclude={"confirm"}))
    return reply(await asyncio.to_thread(start, service, request, body.confirm))


@router.get("/uploads/{upload_id}", response_model=Upload)
async def upload_status(service: Served, upload_id: str) -> Response:
    """How an upload stands."""
    return reply(await asyncio.to_thread(status, service, upload_id))


@router.post("/uploads/{upload_id}/cancel", response_model=Upload)
async def cancel_upload(service: Served, upload_id: str) -> Response:
    """Stop an upload. The same request carries it on later."""
    return reply(await asyncio.to_thread(cancel, service, upload_id))
