"""The tree of issues. It draws only the lines in view, so its speed does not depend on how many there are."""

from collections.abc import Callable

from textual import events
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip

from nwbtui.tui import keys
from nwbtui.tui.review.backend import guidance
from nwbtui.tui.review.tree_rows import Group, Line, Outline, counts_text
from nwbtui.tui.safe_text import BAD, BUSY, GOOD, QUIET, WARNING, one_line, plain
from nwbtui.tui.widgets.table import Column, CursorList

HEADINGS: dict[Group, tuple[str, str, str]] = {
    "critical": ("✗ Critical", BAD, "DANDI refuses the file until these are put right."),
    "warning": ("! Warnings", WARNING, "These go against NWB's best practices, but DANDI accepts the file."),
    "info": ("i Suggestions", BUSY, "These would make the file more useful to others."),
    "waived": ("– Waived", QUIET, "These were left on purpose. They stay in the report."),
}
FOLDS = {True: "▼ ", False: "▶ ", None: "• "}


class IssueTree(CursorList):
    """`follow` is called as the cursor moves, and `searched` as the search changes.

    A message would cost the pane a frame of its own. The tree takes the search's keys itself, as handing
    them to an Input restyles and lays out the whole screen.
    """

    BINDINGS = [*keys.TREE, *keys.SEARCH]

    def __init__(self, follow: Callable[[], None], searched: Callable[[], None]) -> None:
        super().__init__()
        self._follow, self._searched = follow, searched
        self.searching = False
        self.outline = Outline()
        self.lines: list[Line] = []
        self._strips: LRUCache[tuple[object, ...], Strip] = LRUCache(200)

    @property
    def line(self) -> Line | None:
        return self.lines[self.cursor] if self.lines else None

    def redraw(self, from_top: bool = False) -> None:
        """Follow the outline. If the cursor's issue is gone, it goes to the first one not yet passed."""
        before, here = ([], None) if from_top else (self.lines[: self.cursor], self.line)
        self.lines = self.outline.lines()
        cursor = next((n for n, line in enumerate(self.lines) if here and line.key == here.key), None)
        if cursor is None:
            passed = {line.key for line in before}
            issues = [n for n, line in enumerate(self.lines) if line.is_issue]
            cursor = next((n for n in issues if self.lines[n].key not in passed), issues[0] if issues else 0)
        self._strips.clear()
        # Set quietly, as a new size would have the whole screen laid out again. The scroll bar is always there.
        self.set_reactive(IssueTree.virtual_size, Size(0, len(self.lines)))
        self.vertical_scrollbar.window_virtual_size = len(self.lines)
        self.cursor = cursor
        self.set_length(len(self.lines))
        self._keep_cursor_in_view()
        self.moved()

    def moved(self) -> None:
        self._follow()

    def search(self, text: str, *, typing: bool) -> None:
        self.searching = typing
        if text != self.outline.search:
            self.outline.search = text
            self.redraw(from_top=True)
        self._searched()

    def on_key(self, event: events.Key) -> None:
        text = self.outline.search
        edits = {"backspace": text[:-1], "ctrl+u": "", "enter": text}
        if self.searching and (event.is_printable or event.key in edits):
            event.stop()
            self.search(edits.get(event.key, f"{text}{event.character}"), typing=event.key != "enter")

    def on_paste(self, event: events.Paste) -> None:
        if self.searching:
            self.search(self.outline.search + one_line(event.text), typing=True)

    def on_blur(self) -> None:
        if self.searching:
            self.search(self.outline.search, typing=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "clear" or self.searching

    def action_clear(self) -> None:
        self.search("", typing=False)

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        width = self.scrollable_content_region.width
        if y == 0 and self.outline.findings and not self.lines:
            return self.strip_of(plain("No issue matches."), on_cursor=False)
        if index >= len(self.lines):
            return Strip.blank(width, self.visual_style.rich_style)
        key = (index, width, index == self.cursor)
        if key not in self._strips:
            self._strips[key] = self.strip_of(_text(self.lines[index], width), index == self.cursor)
        return self._strips[key]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def step(self, step: int) -> None:
        """To the next line that is an issue, going round at the ends."""
        for distance in range(1, len(self.lines) + 1):
            index = (self.cursor + step * distance) % len(self.lines)
            if self.lines[index].is_issue:
                self.action_move(index - self.cursor)
                return

    def action_turn(self) -> None:
        if self.line and self.line.unfolded is not None:
            self.outline.turned ^= {self.line.key}
            self.redraw()

    def action_fold(self) -> None:
        if line := self.line:
            if line.unfolded:
                self.action_turn()
            else:
                above = (n for n in range(self.cursor, -1, -1) if self.lines[n].depth < line.depth)
                self.action_move(next(above, self.cursor) - self.cursor)

    def action_unfold(self) -> None:
        if self.line and self.line.unfolded is False:
            self.action_turn()


def _text(line: Line, width: int) -> Content:
    lead = "  " * line.depth + FOLDS[line.unfolded]
    (label, tone), (mark, mark_tone) = _label(line), _mark(line)
    label = Column("").fit(one_line(label), max(4, width - 2 - len(lead) - len(mark)))
    return Content.assemble(plain(lead, QUIET), plain(label, tone), plain(mark, mark_tone))


def _label(line: Line) -> tuple[str, str]:
    first, number = line.findings[0], len(line.findings)
    if line.kind == "file":
        return f"{first.path.name}: {counts_text(line.findings)}", "bold"
    if line.kind == "group":
        heading, tone, _ = HEADINGS[first.group]
        return f"{heading} ({number:,})", tone
    if line.kind == "repeat":
        return f"{first.issue.location}: {first.issue.message[:300]}", ""
    return guidance().title(first.issue.check_name) + (f" ({number:,})" if number > 1 else ""), ""


def _mark(line: Line) -> tuple[str, str]:
    if not line.is_issue:
        return "", ""
    if all(finding.issue.waiver for finding in line.findings):
        return " waived", QUIET
    return (" fixable" if line.findings[0].fixable else ""), GOOD
