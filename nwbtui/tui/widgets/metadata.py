"""Each metadata value, where it came from, and how sure that is."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message

from nwbtui.core.ages import in_words, with_words
from nwbtui.core.public_json import CORE_FIELDS, FIELDS, Value
from nwbtui.sessions.fields import label_of
from nwbtui.tui import keys
from nwbtui.tui.safe_text import GOOD, QUIET, WARNING, lines, plain, short_paths
from nwbtui.tui.state.row import Recording
from nwbtui.tui.widgets.pane import Caption, SessionPane, waiting_text
from nwbtui.tui.widgets.table import Column, Row, Table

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
        self._values: dict[str, Value] = {}

    def compose(self) -> ComposeResult:
        yield from (self._empty, self.table, self._detail)

    def subject(self, recording: Recording) -> object:
        questions = recording.session.questions if recording.session else None
        return _values(recording), questions, recording.opening, bool(recording.unread)

    def draw(self, recording: Recording | None) -> None:
        values = self._values = _values(recording) if recording else {}
        needed = (
            {each.field for each in recording.session.questions} if recording and recording.session else ()
        )
        if recording and recording.is_nwb:
            waiting = "The file does not open: see Validation." if recording.unread else "Reading the file…"
        else:
            waiting = waiting_text(recording, "Each value will be here, with its source.")
        self._empty.show(plain("" if values else waiting))
        self.table.fill([_row(field, value, field in needed) for field, value in values.items()])
        filled = sum(bool(value.value) for field, value in values.items() if field in CORE_FIELDS)
        self.remark(f"{filled} of {len(CORE_FIELDS)} core fields" if values else "")
        self.on_table_moved()

    def on_table_moved(self) -> None:
        field = FIELDS[self.table.cursor]
        if value := self._values.get(field):
            text = with_words(field, value.text) or "Enter sets it."
            self._detail.show(lines([plain(text), origin_text(value)]))
        else:
            self._detail.show(Content())

    def action_edit(self) -> None:
        if self._values:
            self.post_message(self.Edit(FIELDS[self.table.cursor]))


def title_of(field: str) -> str:
    label = label_of(field)
    return label[:1].upper() + label[1:]


def origin_text(value: Value) -> Content:
    if not value.source:
        return plain("Nothing gives this yet.", QUIET)
    quote = f": “{value.quote}”" if value.quote else ""
    return plain(f"From {short_paths(value.source)}{quote}", QUIET)


def _values(recording: Recording) -> dict[str, Value]:
    """Every field, or none while there is nothing to show."""
    if recording.session:
        known = recording.session.metadata
    elif review := next(iter(recording.reviews.values()), None):
        known = {
            field: Value(value=value, confidence="high", source="the NWB file")
            for field, value in review.values.items()
        }
    else:
        return {}
    return {field: known.get(field, Value()) for field in FIELDS}


def _row(field: str, value: Value, needed: bool) -> Row:
    return Row(
        title_of(field),
        in_words(field, value.text) or (("? needed", WARNING) if needed else ("–", QUIET)),
        (short_paths(value.source or ""), QUIET),
        (value.confidence if value.value else "", TONES.get(value.confidence, QUIET)),
    )
