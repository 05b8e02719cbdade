"""The bodies of REST requests, and the replies that only REST has."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from nwbtui.core.chat import ChatMessage, Step
from nwbtui.core.library import Entry
from nwbtui.core.work import Incident
from nwbtui.server.shapes import SessionStatus

Name = Annotated[str, Field(min_length=1, max_length=4096)]
Text = Annotated[str, Field(max_length=20_000)]
# As people type them. A list is for fields such as experimenter, and null clears a field.
Values = Annotated[dict[Name, Text | int | float | list[Text] | None], Field(max_length=200)]


def typed(values: Values | None) -> dict[str, str]:
    def text(value: object) -> str:
        return "; ".join(value) if isinstance(value, list) else "" if value is None else str(value)

    return {field: text(value) for field, value in (values or {}).items()}


class Body(BaseModel):
    """A misspelt key is refused, since dropping it would lose an answer unseen."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Initialize(Body):
    dataset_path: Name
    metadata: Values | None = None
    timezone: Name | None = None
    recipe: Name | None = None
    overwrite: bool = False


class Clarify(Body):
    user_input: Text | None = None
    updated_metadata: Values | None = None
    revision: int | None = None


class Retry(Body):
    overwrite: bool = False


class Folder(Body):
    path: Name | None = None


class Study(Body):
    path: Name
    recipe: Name | None = None


class File(Body):
    path: Name


class Learn(File):
    say: Annotated[list[Text], Field(max_length=200)] = []
    answers: Values | None = None
    save: Name | None = None


class Verify(File):
    source: Name | None = None


class Add(File):
    sources: Annotated[list[Name], Field(max_length=200)] = []
    replace: bool = False
    separate: bool = False
    recipe: Name | None = None
    values: Values | None = None


class Pack(Verify):
    overwrite: bool = False


class Restore(File):
    folder: Name
    stream: Name | None = None
    rest: Name | None = None


class Fix(File):
    values: Values | None = None
    safe: bool = False
    undo: bool = False
    stamp: Name | None = None


class LibraryEdit(Body):
    values: Values | None = None


class Health(BaseModel):
    status: str
    version: str
    agents_registered: list[str]


class SessionList(BaseModel):
    sessions: list[SessionStatus]


class History(BaseModel):
    history: list[Step]


class Chat(BaseModel):
    messages: list[ChatMessage]


class Incidents(BaseModel):
    incidents: list[Incident]


class Entries(BaseModel):
    entries: list[Entry]
