"""A list with columns that fit the width they are given, and that draws only the rows in view."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from nwbtui.tui import keys
from nwbtui.tui.safe_text import QUIET, one_line, plain

GAP = 2


@dataclass(frozen=True)
class Column:
    """A column with a `least` width gives way, down to that width, when room is short."""

    title: str
    least: int | None = None
    stretch: bool = False
    align: Literal["left", "right"] = "left"
    keep: Literal["start", "end"] = "start"

    def fit(self, text: str, width: int) -> str:
        if cell_len(text) > width:
            if self.keep == "start":
                return set_cell_size(text, width - 1) + "…"
            return "…" + set_cell_size(text[::-1], width - 1)[::-1]
        padding = " " * (width - cell_len(text))
        return padding + text if self.align == "right" else text + padding


class Row:
    """Each cell is a text, or a text and its style."""

    def __init__(self, *cells: str | tuple[str, str], marked: bool = False) -> None:
        self.marked = marked
        pairs = ((cell, "") if isinstance(cell, str) else cell for cell in cells)
        self.cells = [(one_line(text), style) for text, style in pairs]
        self.widths = [cell_len(text) for text, _ in self.cells]


class CursorList(ScrollView, can_focus=True):
    """Lines with a cursor on one of them. `HEADINGS` lines stay at the top."""

    BINDINGS = keys.TABLE
    COMPONENT_CLASSES = {"table--cursor"}
    HEADINGS = 0

    class Moved(Message, namespace="table"):
        """The cursor is on another line."""

    cursor = length = 0

    def set_length(self, length: int, cursor: int | None = None) -> None:
        self.length = length
        self.virtual_size = Size(0, length + self.HEADINGS)
        before = self.cursor
        self.cursor = max(0, min(before if cursor is None else cursor, length - 1))
        if self.cursor != before:
            self.call_after_refresh(self._keep_cursor_in_view)
        self.refresh(layout=self.styles.is_auto_height)

    def strip_of(self, text: Content, on_cursor: bool) -> Strip:
        width = self.scrollable_content_region.width
        line = plain("▌" if on_cursor else " ", "$primary") + text
        style = self.get_visual_style("table--cursor") if on_cursor else self.visual_style
        strip = Visual.to_strips(self, line, max(width, line.cell_length), 1, style, apply_selection=False)[0]
        return strip.crop_extend(0, width, style.rich_style)

    def action_move(self, rows: int) -> None:
        cursor = max(0, min(self.cursor + rows, self.length - 1))
        if cursor != self.cursor:
            self.cursor = cursor
            self._keep_cursor_in_view()
            self.refresh()
            self.moved()

    def moved(self) -> None:
        self.post_message(self.Moved())

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - self.HEADINGS))

    def action_first(self) -> None:
        self.action_move(-self.length)

    def action_last(self) -> None:
        self.action_move(self.length)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y >= self.HEADINGS:
            self.action_move(self.scroll_offset.y + offset.y - self.HEADINGS - self.cursor)

    def on_resize(self) -> None:
        self._keep_cursor_in_view()

    def _keep_cursor_in_view(self) -> None:
        top = min(max(self.scroll_offset.y, self.cursor - self.size.height + 1 + self.HEADINGS), self.cursor)
        self.scroll_to(y=top, animate=False, immediate=True)


class Table(CursorList):
    """Stands in for DataTable, which measures every cell it is given and cannot narrow a column."""

    HEADINGS = 1

    def __init__(self, *columns: Column) -> None:
        super().__init__()
        self.columns = columns
        self.rows: Sequence[Row] = []
        self._heading = Row(*((column.title, QUIET) for column in columns))
        self._wanted = self._heading.widths
        self.marks = 0

    def fill(self, rows: Sequence[Row], cursor: int | None = None) -> None:
        self.rows, self.marks = rows, sum(row.marked for row in rows)
        self._wanted = [
            max(widths) for widths in zip(*(row.widths for row in [self._heading, *rows]), strict=True)
        ]
        self.set_length(len(rows), cursor)

    def render_line(self, y: int) -> Strip:
        width, index = self.scrollable_content_region.width, self.scroll_offset.y + y - 1
        if not self.rows or index >= len(self.rows):
            return Strip.blank(width, self.visual_style.rich_style)
        on_cursor = y > 0 and index == self.cursor
        row = self.rows[index] if y else self._heading
        mark = plain("◆ " if row.marked else "  " if self.marks else "", "$primary")
        widths, gap = self._widths(width - 2 - mark.cell_length)
        cells = (
            plain(column.fit(text, room), style)
            for column, (text, style), room in zip(self.columns, row.cells, widths, strict=True)
        )
        return self.strip_of(mark + Content(" " * gap).join(cells), on_cursor)

    def _widths(self, room: int) -> tuple[list[int], int]:
        widths, gaps = list(self._wanted), len(self.columns) - 1
        gap = GAP if sum(widths) + GAP * gaps <= room else 1
        spare = room - sum(widths) - gap * gaps
        for index, column in sorted(enumerate(self.columns), key=lambda pair: pair[1].stretch):
            if spare < 0 and column.least is not None:
                given = max(0, min(-spare, widths[index] - column.least))
                widths[index] -= given
                spare += given
            if spare > 0 and column.stretch:
                widths[index] += spare
                spare = 0
        return widths, gap
