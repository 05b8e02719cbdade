"""What can be asked of each agent. A request's type parameter is the type of its reply."""

from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from nwbtui.core.session import Session
from nwbtui.core.shapes import Failure, Report

Reply = TypeVar("Reply", bound=BaseModel)


class Request(BaseModel, Generic[Reply]):
    pass


class SessionRequest(Request[Reply], Generic[Reply]):
    session_id: str


class Open(Request[Session]):
    """Look at a recording and its notes, and make or refresh its session. `values` are as people type them."""

    path: Path
    output_dir: Path
    values: dict[str, str] = {}
    timezone: str | None = None
    overwrite: bool = False
    use_model: bool = True


class Heard(BaseModel):
    """`intent` is what the user asked for that is not the conversation's to do.

    "reread" comes with `values` that change how the recording is read.
    """

    intent: Literal["none", "retry", "overwrite", "cancel", "reread"] = "none"
    values: dict[str, str] = {}


class Say(SessionRequest[Heard]):
    """A line that the user typed in the chat."""

    text: str


class SetValues(SessionRequest[Session]):
    values: dict[str, str]


class Launch(SessionRequest[Session]):
    """Start a worker, unless one is running, the files are up to date, or a question holds the writing up."""


class Cancel(SessionRequest[Session]):
    pass


class Fail(SessionRequest[Session]):
    """End the session's work, and explain why in the chat."""

    failure: Failure


class Write(SessionRequest[Session]):
    """In the worker: write and verify what is missing, and bring each file's metadata up to date."""


class Evaluate(SessionRequest[Session]):
    """In the worker: validate each file, save its report, and finish unless an answer came meanwhile."""


class ValidateFile(Request[Report]):
    """Validate any NWB file, in a process of its own, without changing it."""

    path: Path
