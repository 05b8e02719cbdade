"""What every HTTP request must pass: its Host, its Origin, the token and the size of its body."""

import hmac
import os
import secrets
import tempfile
from pathlib import Path

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nwbtui.core.errors import NwbtuiError, unreadable, unwritable
from nwbtui.server.replies import refuse

HOST = "127.0.0.1"
MOST_BODY_BYTES = 1_000_000
OPEN_ROUTE = "/health"


def find_token(folder: Path) -> tuple[str, Path | None]:
    """The token, and the file that holds it unless it is NWBTUI_TOKEN."""
    if token := os.environ.get("NWBTUI_TOKEN", "").strip():
        return token, None
    path = folder / "token"
    try:
        # One that others could read is spent. Windows keeps the user's own folders private instead.
        private = os.name == "nt" or not path.stat().st_mode & 0o077
        if private and (token := path.read_text(encoding="ascii").strip()):
            return token, path
    except (FileNotFoundError, UnicodeError):
        pass
    except OSError as error:
        raise unreadable(path, error) from None
    token = secrets.token_urlsafe(32)
    try:
        descriptor, private_name = tempfile.mkstemp(prefix=".token", dir=folder)
        with os.fdopen(descriptor, "w") as file:
            file.write(token + "\n")
        Path(private_name).replace(path)
    except OSError as error:
        raise unwritable(path, error) from None
    return token, path


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token, self._port = app, os.fsencode(token), port
        names = (HOST, "localhost")
        self._hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        try:
            self._check(Headers(scope=scope), scope["path"])
            unread = [await _whole_body(receive)]
        except NwbtuiError as error:
            return await refuse(error)(scope, receive, send)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        if unread[0]["type"] == "http.request":
            await self._app(scope, replay, send)

    def _check(self, headers: Headers, route: str) -> None:
        if ",".join(headers.getlist("host")).lower() not in self._hosts:
            remedy = f"Use http://{HOST}:{self._port}."
            raise NwbtuiError("wrong_host", "The Host header does not name this server.", [remedy])
        origins = {f"http://{host}" for host in self._hosts}
        if any(origin.lower() not in origins for origin in headers.getlist("origin")):
            remedy = "Call it from a script, with no Origin header."
            raise NwbtuiError("wrong_origin", "A web page may not call this server.", [remedy])
        scheme, _, token = headers.get("authorization", "").partition(" ")
        known = (
            hmac.compare_digest(token.strip().encode("latin-1"), self._token) and scheme.lower() == "bearer"
        )
        if not known and route != OPEN_ROUTE:
            raise NwbtuiError(
                "no_token",
                "The bearer token is missing or wrong.",
                ['Send the header "Authorization: Bearer TOKEN".', "`nwbtui serve` says where the token is."],
            )
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > MOST_BODY_BYTES:
            raise _too_large()


async def _whole_body(receive: Receive) -> Message:
    """Counted as it arrives, since a chunked body states no length."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MOST_BODY_BYTES:
            raise _too_large()
        if not message.get("more_body"):
            return {"type": "http.request", "body": bytes(body)}
    return message


def _too_large() -> NwbtuiError:
    message = f"The body is larger than the limit of {MOST_BODY_BYTES:,} bytes."
    return NwbtuiError("body_too_large", message, ["Send the path of a file, not what it holds."])
