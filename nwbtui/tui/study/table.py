"""The study's table: sessions under their subjects, which fold, and a filter."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from textual.strip import Strip

from nwbtui.core.study import TITLES
from nwbtui.tui import keys
from nwbtui.tui.safe_text import QUIET, one_line, plain
from nwbtui.tui.state.row import Recording
from nwbtui.tui.study.lines import NO_SUBJECT, Heading, SessionLine, line_of
from nwbtui.tui.widgets.table import Column, Row, Table

COLUMNS = (
    Column("  session", least=12, keep="end"),
    *map(Column, TITLES.values()),
    Column("next", least=6, stretch=True),
)
MOST_KEPT_LINES = 500
_NO_CELLS = Row(*[""] * len(COLUMNS))


class StudyTable(Table):
    """Until it is `pinned` by a key, the cursor stays on the first session, wherever a scan puts that."""

    BINDINGS = keys.STUDY

    def __init__(self) -> None:
        super().__init__(*COLUMNS)
        self.sessions: dict[Recording, SessionLine] = {}
        self.matching: list[SessionLine] = []
        self.filter = ""
        self.pinned = False
        self._lines: list[SessionLine | Heading] = []
        self._folded: set[str] = set()
        self._look: object = None
        self._strips: dict[object, Strip] = {}

    @property
    def line(self) -> SessionLine | Heading | None:
        return self._lines[self.cursor] if self._lines else None

    def take(self, listed: dict[str, Recording], changed: Iterable[Recording], top: Path) -> bool:
        """Says whether any line is new or gone. A scan mostly finds what is shown already."""
        news = False
        for recording in changed:
            before = self.sessions.get(recording)
            if listed.get(recording.path) is recording:
                self.sessions[recording] = line_of(recording, top, before)
            elif before:
                del self.sessions[recording]
            news |= self.sessions.get(recording) is not before
        if news:
            self._arrange()
        return news

    def narrow(self, words: str) -> None:
        self.filter, self.pinned = words, self.pinned and not words
        self._arrange()

    def go_to(self, recording: Recording) -> None:
        if line := self.sessions.get(recording):
            self._folded.discard(line.group)
            self.pinned = True
            self._arrange(line)

    def fold(self, folded: bool | None = None) -> None:
        """The group that the cursor is in. With no word, the other way from how it is."""
        if line := self.line:
            fold = line.group not in self._folded if folded is None else folded
            (self._folded.add if fold else self._folded.discard)(line.group)
            self.pinned = True
            self._arrange()

    def moved(self) -> None:
        self.pinned = True
        super().moved()

    def _arrange(self, wanted: SessionLine | None = None) -> None:
        """The session under the cursor stays, even once its state no longer fits the filter."""
        on = wanted or (self.line if self.pinned else None)
        kept = self.sessions.get(on.recording) if isinstance(on, SessionLine) else None
        lines = list(self.sessions.values())
        for word in self.filter.casefold().split():
            lines = [each for each in lines if word in each.words or each is kept]
        self.matching = sorted(lines, key=attrgetter("order"))
        groups = [(group, list(members)) for group, members in groupby(self.matching, attrgetter("group"))]
        self._lines = []
        for group, members in groups:
            headed = len(groups) > 1 or group != NO_SUBJECT
            folded = headed and group in self._folded and not self.filter
            self._lines += [Heading(group, members, folded)] * headed + ([] if folded else [*members])
        rows = [each.cells if isinstance(each, SessionLine) else _NO_CELLS for each in self._lines]
        self.fill(rows, self._place_of(kept or on))
        # Those that are folded away or filtered out count too, as the keys act on them.
        self.marks = sum(each.marked for each in self.sessions)

    def _place_of(self, line: SessionLine | Heading | None) -> int | None:
        """A session in a folded group gives the cursor to its heading."""
        if line is None:
            return next((at for at, each in enumerate(self._lines) if isinstance(each, SessionLine)), 0)
        if line in self._lines:
            return self._lines.index(line)
        if isinstance(line, SessionLine) and line.recording not in self.sessions:
            return None
        return next((at for at, each in enumerate(self._lines) if each.group == line.group), None)

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y - 1
        line = self._lines[index] if y and index < len(self._lines) else None
        look = (
            self.scrollable_content_region.width,
            self._wanted,
            bool(self.marks),
            self.has_focus,
            self.app.theme,
        )
        if look != self._look or len(self._strips) > MOST_KEPT_LINES:
            self._look, self._strips = look, {}
        key = (line, bool(y), bool(self._lines), index == self.cursor)
        if key not in self._strips:
            self._strips[key] = (
                self._heading_strip(line, index) if isinstance(line, Heading) else super().render_line(y)
            )
        return self._strips[key]

    def _heading_strip(self, line: Heading, index: int) -> Strip:
        name = plain(f"{'  ' * bool(self.marks)}{'▸' if line.folded else '▾'} {one_line(line.group)}", "bold")
        return self.strip_of(name + plain(f"  {line.remark}", QUIET), index == self.cursor)
