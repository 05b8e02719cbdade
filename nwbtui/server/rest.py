"""The HTTP server: REST, and MCP at /mcp, behind one guard."""

import asyncio
import contextlib
import errno
import socket
from collections.abc import AsyncIterator

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp

from nwbtui import __version__
from nwbtui.core.errors import NwbtuiError, cause_of, unexpected
from nwbtui.core.logs import current_log
from nwbtui.server import mcp, uploads
from nwbtui.server.bodies import Health
from nwbtui.server.guard import HOST, OPEN_ROUTE, Guard
from nwbtui.server.replies import Refusal, refuse
from nwbtui.server.routes import router
from nwbtui.server.service import Service

# How long open event streams may hold up a shutdown.
PARTING_SECONDS = 2
_SEE_OPENAPI = "/openapi.json describes every route."


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        busy = error.errno == errno.EADDRINUSE
        cause = "another program is using it" if busy else cause_of(error)
        remedies = [
            "Choose another with --port.",
            *(["Or stop that program, if it is yours."] if busy else []),
        ]
        code = "port_busy" if busy else "port_unusable"
        raise NwbtuiError(code, f"Cannot listen on port {port}: {cause}.", remedies) from None


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Until Ctrl+C or a signal to stop."""
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=PARTING_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def build(service: Service, token: str, port: int) -> ASGIApp:
    mcp_app, mcp_lifespan = mcp.http_app(service)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        scheduling = asyncio.create_task(service.keep_scheduling())
        try:
            async with mcp_lifespan():
                yield
        finally:
            scheduling.cancel()

    app = FastAPI(
        title="nwbtui",
        version=__version__,
        summary="From a neurophysiology recording to a verified NWB file.",
        lifespan=lifespan,
        # These pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": Refusal, "description": "The request was refused."}},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            (NwbtuiError, RequestValidationError, HTTPException, Exception), _refused
        ),
    )
    app.state.service = service

    @app.get(OPEN_ROUTE)
    async def health() -> Health:
        """Needs no token."""
        agents = service.sessions.agents.health
        status = "degraded" if any(each.fault for each in agents.values()) else "healthy"
        return Health(status=status, version=__version__, agents_registered=list(agents))

    # The guard checks the token. This puts it in the OpenAPI document.
    for routes in (router, uploads.router):
        app.include_router(routes, dependencies=[Depends(HTTPBearer(auto_error=False))])
    app.router.routes.append(Route("/mcp", mcp_app))
    return Guard(app, token, port)


async def _refused(request: Request, error: Exception) -> Response:
    asked = f"{request.method} {request.scope['path']}"
    if isinstance(error, NwbtuiError):
        return refuse(error)
    if isinstance(error, RequestValidationError):
        return refuse(_invalid(error))
    if not isinstance(error, HTTPException):
        return refuse(unexpected(asked, error, current_log()))
    if error.status_code == 400:
        return refuse(_malformed(cause_of(error.__cause__ or error)))
    code = "wrong_method" if error.status_code == 405 else "unknown_route"
    return refuse(NwbtuiError(code, f"There is no route {asked}.", [_SEE_OPENAPI]), error.headers)


def _invalid(error: RequestValidationError) -> NwbtuiError:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return _malformed(f"{first['ctx']['error']}, at character {first['loc'][-1]}")
    if isinstance(error.body, bytes):
        return _malformed("it is not marked as JSON")
    faults = (f"{'.'.join(map(str, each['loc'][:3]))}: {each['msg']}" for each in error.errors()[:3])
    return NwbtuiError("bad_request", f"Cannot use the request. {'; '.join(faults)}.", [_SEE_OPENAPI])


def _malformed(cause: str) -> NwbtuiError:
    remedy = 'Send a JSON object in UTF-8, with the header "Content-Type: application/json".'
    return NwbtuiError("malformed_json", f"The body is not valid JSON: {cause}.", [remedy])
