"""Choosing the files that one fix goes to."""

from collections.abc import Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen

from nwbtui.core.text import count
from nwbtui.tui import keys
from nwbtui.tui.safe_text import GOOD, QUIET, plain, short_paths
from nwbtui.tui.widgets.pane import Caption
from nwbtui.tui.widgets.table import Column, Row, Table


class FileChooser(ModalScreen[list[Path]]):
    """Only `first` starts marked: a value that is right for one animal is seldom right for all."""

    BINDINGS = keys.FILES

    def __init__(self, heading: str, paths: Sequence[Path], first: Path) -> None:
        super().__init__()
        self._heading, self._paths, self._marked = heading, paths, {first}
        self._table = Table(Column("   "), Column("File", least=10, stretch=True, keep="end"))
        self._count = Caption()

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = plain(self._heading)
            verbs = {"mark": "marks", "all": "marks all", "accept": "goes on", "close": "closes"}
            dialog.border_subtitle = plain(keys.hints(*((f"files.{n}", verb) for n, verb in verbs.items())))
            yield from (self._count, self._table)

    def on_mount(self) -> None:
        self._draw()

    def _draw(self) -> None:
        marks = {True: ("[x]", GOOD), False: ("[ ]", QUIET)}
        self._table.fill([Row(marks[path in self._marked], short_paths(path)) for path in self._paths])
        self._count.show(
            plain(
                f"The fix goes to {len(self._marked):,} of {count(len(self._paths), 'file')}, if they have this issue."
            )
        )

    def action_mark(self) -> None:
        self._marked ^= {self._paths[self._table.cursor]}
        self._draw()

    def action_mark_all(self) -> None:
        self._marked = set() if len(self._marked) == len(self._paths) else set(self._paths)
        self._draw()

    def action_accept(self) -> None:
        if self._marked:
            self.dismiss([path for path in self._paths if path in self._marked])
