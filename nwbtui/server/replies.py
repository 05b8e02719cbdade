"""HTTP replies: JSON documents, and the status that goes with each fault."""

import json
from collections.abc import Mapping

from pydantic import BaseModel
from starlette.responses import Response

from nwbtui.core.errors import NwbtuiError

# Any other fault is in what the client gave, and gets 400.
STATUSES = {
    "no_token": 401,
    "outside_root": 403,
    "not_allowed": 403,
    "wrong_origin": 403,
    "unknown_session": 404,
    "unknown_incident": 404,
    "unknown_entry": 404,
    "unknown_upload": 404,
    "unknown_route": 404,
    "wrong_method": 405,
    "stale_revision": 409,
    "file_changed": 409,
    "not_confirmed": 409,
    "session_busy": 409,
    "body_too_large": 413,
    "wrong_host": 421,
    "bad_request": 422,
    "queue_full": 429,
    "internal_error": 500,
    "store_unusable": 503,
    "store_rebuilt": 503,
    "disk_full": 507,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}}


class Fault(BaseModel):
    code: str
    message: str
    remedies: list[str]


class Refusal(BaseModel):
    error: Fault


def reply(document: BaseModel, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Goes through the json module, which keeps file names that are not UTF-8."""
    return Response(json.dumps(document.model_dump()), status, headers, "application/json")


def refusal_of(error: NwbtuiError) -> Refusal:
    return Refusal(error=Fault(**error.failure.model_dump()))


def refuse(error: NwbtuiError, headers: Mapping[str, str] | None = None) -> Response:
    status = STATUSES.get(error.failure.code, 400)
    return reply(refusal_of(error), status, {**_HEADERS.get(status, {}), **(headers or {})})
