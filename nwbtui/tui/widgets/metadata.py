"""Each metadata value, where it came from, and how sure that is."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message

from nwbtui.core.session import Session
from nwbtui.core.shapes import CORE_FIELDS, FIELDS, Value
from nwbtui.metadata.labels import label_of
from nwbtui.tui import keys
from nwbtui.tui.recording import Recording
from nwbtui.tui.widgets.pane import Caption, SessionPane, waiting_text
from nwbtui.tui.widgets.table import Column, Row, Table
from nwbtui.tui.wording import GOOD, QUIET, WARNING, lines, plain, short_paths

COLUMNS = (
    Column("Field", least=14),
    Column("Value", least=10, stretch=True),
    Column("Source", least=13, keep="end"),
    Column("Confidence"),
)
TONES = {"high": GOOD, "medium": WARNING, "low": WARNING}


class Metadata(SessionPane):
    BINDINGS = keys.METADATA

    @dataclass
    class Edit(Message):
        field: str

    def __init__(self) -> None:
        self.table = Table(*COLUMNS)
        super().__init__("metadata", self.table)
        self._empty, self._detail = Caption("waiting"), Caption("detail")
        self._session: Session | None = None

    def compose(self) -> ComposeResult:
        yield from (self._empty, self.table, self._detail)

    def subject(self, recording: Recording) -> object:
        session = recording.session
        return (session.metadata, session.questions) if session else recording.opening

    def draw(self, recording: Recording | None) -> None:
        session = self._session = recording.session if recording else None
        what = "Each value will be here, with its source."
        self._empty.show(plain("" if session else waiting_text(recording, what)))
        self.table.fill([_row(session, field) for field in FIELDS] if session else [])
        filled = sum(bool(_value(session, field).value) for field in CORE_FIELDS) if session else 0
        self.remark(f"{filled} of {len(CORE_FIELDS)} core fields" if session else "")
        self.on_table_moved()

    def on_table_moved(self) -> None:
        if self._session is None:
            self._detail.show(Content())
            return
        value = _value(self._session, FIELDS[self.table.cursor])
        self._detail.show(lines([plain(value.text or "Enter sets it."), origin_text(value)]))

    def action_edit(self) -> None:
        if self._session:
            self.post_message(self.Edit(FIELDS[self.table.cursor]))


def title_of(field: str) -> str:
    label = label_of(field)
    return label[:1].upper() + label[1:]


def origin_text(value: Value) -> Content:
    if not value.source:
        return plain("Nothing in the notes or headers gives this.", QUIET)
    quote = f": “{value.quote}”" if value.quote else ""
    return plain(f"From {short_paths(value.source)}{quote}", QUIET)


def _value(session: Session, field: str) -> Value:
    return session.metadata.get(field, Value())


def _row(session: Session, field: str) -> Row:
    value = _value(session, field)
    needed = any(question.field == field for question in session.questions)
    return Row(
        title_of(field),
        value.text or (("? needed", WARNING) if needed else ("–", QUIET)),
        (short_paths(value.source or ""), QUIET),
        (value.confidence if value.value else "", TONES.get(value.confidence, QUIET)),
    )
