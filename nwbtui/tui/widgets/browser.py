"""The recordings below the folder, one a row."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.content import Content
from textual.events import Key, Paste
from textual.message import Message

from nwbtui.core.text import count, duration_text, rate_text, size_text
from nwbtui.tui import keys
from nwbtui.tui.keymap import key_for
from nwbtui.tui.safe_text import QUIET, WARNING, failure_text, lines, one_line, plain, short_paths
from nwbtui.tui.state.backend import Backend
from nwbtui.tui.state.row import Recording, State
from nwbtui.tui.widgets.pane import Caption, Pane
from nwbtui.tui.widgets.table import Column, Row, Table

COLUMNS = (
    Column("State".ljust(max(len(state.label) for state in State))),
    Column("Recording", least=10, stretch=True, keep="end"),
    Column("Format", least=11),
    Column("Ch", align="right"),
    Column("Rate", align="right"),
    Column("Length", align="right"),
    Column("Size", align="right"),
)


class RecordingsTable(Table):
    """While the highlighted recording has a question open, letters are its answer and run no action."""

    asking = False
    _steps_by_letter = False

    def ask(self, asking: bool) -> None:
        if asking != self.asking:
            self.asking = asking
            self.refresh_bindings()

    def check_consume_key(self, key: str, character: str | None) -> bool:
        """Textual then shows each action's second key in the footer. No answer begins with a space or ?."""
        return self.asking and character is not None and character.isprintable() and character not in " ?"

    def begins_answer(self, event: Key | Paste) -> bool:
        if isinstance(event, Paste):
            return self.asking
        steps = any(event.key in key_for(each).split(",") for each in keys.STEPS)
        # Someone who runs down the list with j is not stopped by a question on the way.
        answers = self.check_consume_key(event.key, event.character) and not (steps and self._steps_by_letter)
        self._steps_by_letter = steps and event.is_printable and not answers
        return answers


class Browser(Pane):
    BINDINGS = keys.BROWSER

    class Moved(Message):
        """Another recording is highlighted."""

    def __init__(self) -> None:
        self.table = RecordingsTable(*COLUMNS)
        super().__init__("recordings", self.table)
        self._recordings: list[Recording] = []
        self._rows: dict[Recording, Row] = {}
        self._empty, self._notice = Caption("waiting"), Caption("notice")

    def compose(self) -> ComposeResult:
        yield from (self._empty, self.table, self._notice)

    @property
    def highlighted(self) -> Recording | None:
        return self._recordings[self.table.cursor] if self._recordings else None

    def show(self, backend: Backend, changed: Iterable[Recording], has_keys: bool) -> None:
        if rows := {recording: _row(recording) for recording in changed}:
            highlighted, known = self.highlighted, self._rows | rows
            self._recordings = list(backend.recordings.values())
            self._rows = {each: known.get(each) or _row(each) for each in self._recordings}
            cursor = self._recordings.index(highlighted) if highlighted in self._rows else None
            self.table.fill(list(self._rows.values()), cursor)
        asking = self.highlighted is not None and self.highlighted.asking
        self.table.ask(asking)
        empty = "Looking for recordings…" if backend.scanning else "No recordings here."
        self._empty.show(plain("" if self._recordings else empty))
        self._notice.show(self._notice_text(backend))
        files = sum(each.is_nwb for each in self._recordings)
        counts = [count(len(self._recordings) - files, "recording"), count(files, "NWB file")]
        found = ", ".join(
            counts[:1] if not files else counts[1:] if files == len(self._recordings) else counts
        )
        hint = "type to answer" if asking and has_keys else keys.hints(("rescan", "rescans"))
        if self.table.marks:
            hint = f"{self.table.marks:,} marked · {self._key_of('convert')} queues them"
        self.remark(f"scanning… {found}" if backend.scanning else f"{found} · {hint}")

    def go_to(self, recording: Recording) -> None:
        self.table.action_move(self._recordings.index(recording) - self.table.cursor)

    def _key_of(self, name: str) -> str:
        return keys.key_of(name) if self.table.asking else keys.first_key(name)

    def _notice_text(self, backend: Backend) -> Content:
        recording = self.highlighted
        problems = [
            *(each.message for each in backend.failures),
            *(recording.dataset.problems if recording else ()),
        ]
        if not problems:
            return Content()
        lead = f"! {count(len(problems), 'problem')} ({self._key_of('problems')} shows all): "
        return plain(lead + one_line(short_paths(problems[0])), WARNING)

    def on_table_moved(self) -> None:
        self.post_message(self.Moved())


def _row(recording: Recording) -> Row:
    dataset, state = recording.dataset, recording.state
    return Row(
        (state.label, state.tone),
        (f"{recording.name} !", WARNING)
        if dataset.problems and state is not State.PROBLEM
        else recording.name,
        (recording.format_title, QUIET),
        f"{dataset.channel_count:,}" if dataset.channel_count else "–",
        rate_text(dataset.sampling_rate_hz) if dataset.sampling_rate_hz else "–",
        duration_text(dataset.duration_seconds) if dataset.duration_seconds else "–",
        size_text(dataset.total_size_bytes),
        marked=recording.marked,
    )


def problems_text(backend: Backend) -> Content:
    """Every folder that could not be read, and every recording's problems, in full."""
    blocks = [failure_text(failure) for failure in backend.failures]
    for recording in backend.recordings.values():
        if problems := [plain(f"! {short_paths(each)}", WARNING) for each in recording.dataset.problems]:
            blocks.append(lines([plain(recording.name, "bold"), *problems]))
    return Content("\n\n").join(blocks) or plain("No problems were found in this folder.")
