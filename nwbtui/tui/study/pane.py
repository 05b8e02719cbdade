"""The study's frame: the table, the filter as it is typed, and the chosen session below."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.events import Key, Paste
from textual.message import Message

from nwbtui.core.study import summary_of
from nwbtui.core.text import count
from nwbtui.tui import keys
from nwbtui.tui.safe_text import BUSY, QUIET, WARNING, lines, one_line, plain, short_paths
from nwbtui.tui.state.backend import Backend
from nwbtui.tui.state.row import Recording
from nwbtui.tui.study.detail import detail_lines, next_sentence
from nwbtui.tui.study.lines import Heading, SessionLine
from nwbtui.tui.study.table import StudyTable
from nwbtui.tui.widgets.pane import Caption

TALL_HEIGHT = 28
DETAIL_LINES, TALL_DETAIL_LINES = 5, 9
LONGEST_FILTER = 60


class Study(Vertical):
    """While the user is `typing` the filter, letters run no action."""

    class Moved(Message):
        """Another line is highlighted."""

    def __init__(self) -> None:
        super().__init__(id="study")
        self.table = StudyTable()
        self.typing = False
        self._empty, self._notice = Caption("waiting"), Caption("notice")
        self._detail, self._next = Caption("timeline"), Caption("next")
        self._backend: Backend | None = None
        self._summary = ""
        self._frame: tuple[str, str, str] = ("", "", "")
        self._drawn: object = None

    def compose(self) -> ComposeResult:
        yield from (self._empty, self.table, self._notice, self._detail, self._next)

    @property
    def highlighted(self) -> Recording | None:
        line = self.table.line
        return line.recording if isinstance(line, SessionLine) else None

    @property
    def chosen(self) -> list[SessionLine]:
        """The marked sessions, or else those that the cursor is on: one, or all of a subject."""
        line = self.table.line
        marked = [each for each in self.table.sessions.values() if each.recording.marked]
        return marked or (line.lines if isinstance(line, Heading) else [line] if line else [])

    def show(self, backend: Backend, changed: Iterable[Recording]) -> None:
        self._backend = backend
        if self.table.take(backend.recordings, changed, backend.folder):
            rows = [each.row for each in self.table.sessions.values() if not each.recording.is_nwb]
            files = len(self.table.sessions) - len(rows)
            facts = [summary_of(rows)] * bool(rows) + [count(files, "NWB file")] * bool(files)
            self._summary = " · ".join(facts)
        if self.display:
            self._draw(backend)

    def type(self, event: Key | Paste) -> bool:
        """Takes a key that belongs to the filter, and says whether it did."""
        words = self.table.filter
        if isinstance(event, Paste):
            words += one_line(event.text)
        elif event.key in ("enter", "escape"):
            self.typing, words = False, words.strip() if event.key == "enter" else ""
        elif event.key in ("backspace", "ctrl+u"):
            words = words[:-1] if event.key == "backspace" else ""
        elif event.is_printable and event.character:
            words += event.character
        else:
            return False
        if words != self.table.filter:
            self.table.narrow(words[:LONGEST_FILTER])
        return True

    def on_table_moved(self) -> None:
        self.post_message(self.Moved())

    def on_resize(self) -> None:
        self._detail.styles.height = self._room + 1
        if self._backend:
            self._draw(self._backend)

    @property
    def _room(self) -> int:
        return TALL_DETAIL_LINES if self.size.height >= TALL_HEIGHT else DETAIL_LINES

    def _draw(self, backend: Backend) -> None:
        line, width = self.table.line, max(20, self.size.width - 2)
        self._empty.show(plain("" if line else self._empty_text(backend)))
        self._notice.show(_notice_text(backend))
        if (drawn := (line, width, self._room)) != self._drawn:
            self._drawn = drawn
            below = detail_lines(line, width, self._room) if line else []
            self._detail.show(lines(below) or plain(" " * bool(line)), resize=False)
            self._next.show(next_sentence(line, width) if line else Content(), resize=False)
        about = line.row.name if isinstance(line, SessionLine) else line.group if line else ""
        frame = self._title(backend), self._hints(), about
        if frame != self._frame:
            self._frame = frame
            self.border_title, self._detail.border_title = plain(frame[0]), plain(one_line(about))
            self.border_subtitle = plain(frame[1], f"bold {BUSY}" if self.typing else QUIET)

    def _title(self, backend: Backend) -> str:
        return " · ".join(filter(None, ("Study", self._summary, "scanning…" * backend.scanning)))

    def _hints(self) -> str:
        table = self.table
        found = f"{len(table.matching):,} of {len(table.sessions):,}"
        if self.typing:
            return f"/{table.filter}_  {found} · Enter keeps · Esc clears"
        if table.marks:
            return (
                f"{table.marks:,} marked · {keys.hints(('convert', 'queues them'), ('pack', 'packs them'))}"
            )
        if table.filter:
            return (
                f"/{table.filter}  {found} · {keys.hints(('study.open', 'opens'), ('study.clear', 'clears'))}"
            )
        return keys.hints(("study.open", "opens"), ("study.filter", "filters"), ("quit", "quits"))

    def _empty_text(self, backend: Backend) -> str:
        if self.table.sessions:
            return "No session fits the filter. It looks at names, subjects and next steps."
        if backend.scanning:
            return "Looking for sessions…"
        return (
            f"nwbtui found no recording that it can read in {short_paths(backend.folder)} or below it.\n"
            f"• Press {keys.first_key('rescan')} to look again.\n"
            "• Or quit, and run `nwbtui FOLDER` on the folder that holds your recordings.\n"
            "• `nwbtui demo` opens a sample study."
        )


def _notice_text(backend: Backend) -> Content:
    if not (failures := backend.failures):
        return Content()
    lead = f"! {count(len(failures), 'problem')} ({keys.first_key('problems')} shows all): "
    return plain(lead + one_line(short_paths(failures[0].message)), WARNING)
