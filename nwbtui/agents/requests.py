"""What can be asked of each agent. A request's type parameter is the type of its reply."""

from pathlib import Path
from typing import Generic, Literal, Self, TypeVar

from pydantic import BaseModel, InstanceOf

from nwbtui.core.front import Front
from nwbtui.core.options import Conversion
from nwbtui.core.public_json import Failure, Report
from nwbtui.core.quota import Quota
from nwbtui.core.session import Session

Reply = TypeVar("Reply", bound=BaseModel)


class Request(BaseModel, Generic[Reply]):
    pass


class SessionRequest(Request[Reply], Generic[Reply]):
    session_id: str


class Open(Request[Session], Conversion):
    """Look at a recording and its notes, and make or refresh its session.

    With a `quota`, the session joins that in the same step, so that no other process starts it outside the limit.
    """

    quota: Quota | None = None

    @classmethod
    def of_request(cls, request: Conversion, quota: Quota | None = None) -> Self:
        return cls(**{**dict(request), "quota": quota})

    @classmethod
    def again(cls, session: Session) -> Self:
        """The request that takes a session up as it is."""
        return cls(
            **dict(session.options),
            path=Path(session.dataset.dataset_path),
            output_dir=Path(session.output_dir),
            folder=Path(session.folder) if session.folder else None,
            resumed=True,
            unfinished=list(map(Path, session.plan.unfinished)),
        )


class Extract(SessionRequest[Session]):
    """Have the model, if there is one, read the notes; then ask what is still open."""


class Converse(SessionRequest[Session]):
    """Answer a line of chat from what is known, or else by the model. Failing both, `fallback` is the answer."""

    text: str
    fallback: str
    front: InstanceOf[Front] = Front()


class ChooseModel(SessionRequest[Session]):
    """`words` are a provider, a model and an address, or "off". With none, the choice is shown."""

    words: list[str]


class LookUp(SessionRequest[Session]):
    name: str


class FindPaper(SessionRequest[Session]):
    reference: str


class Heard(BaseModel):
    """`intent` is what the user asked for that is not the conversation's to do.

    "reread" comes with `values` that change how the recording is read. `then` is a request that must not
    hold the store while it is handled, as it may wait on a network.
    """

    intent: Literal["none", "retry", "overwrite", "cancel", "reread"] = "none"
    then: Converse | ChooseModel | LookUp | FindPaper | None = None
    values: dict[str, str] = {}


class Say(SessionRequest[Heard]):
    """A line that the user typed in the chat. With a `revision`, it is refused if the session has moved on."""

    text: str
    revision: int | None = None


class SetValues(SessionRequest[Session]):
    values: dict[str, str]
    revision: int | None = None


class Launch(SessionRequest[Session]):
    """Put it in the queue, unless it is running or up to date. With no `quota`, a person is waiting for it."""

    quota: Quota | None = None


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
