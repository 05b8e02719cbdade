"""Where the recordings are, and where their NWB files go."""

from pathlib import Path

from rich.cells import cell_len
from textual.content import Content
from textual.widget import Widget

from nwbtui.tui.widgets.table import Column
from nwbtui.tui.wording import BUSY, QUIET, one_line, plain, short_paths

NAME, ARROW = "nwbtui  ", "  NWB files go to "


class TitleBar(Widget):
    def __init__(self, folder: Path, output_dir: Path) -> None:
        super().__init__()
        self._folder, self._output = (one_line(short_paths(path)) for path in (folder, output_dir))

    def render(self) -> Content:
        room = max(8, self.size.width - len(NAME + ARROW))
        for_output = min(cell_len(self._output), max(room // 2, room - cell_len(self._folder)))
        path = Column("", keep="end")
        folder, output = path.fit(self._folder, room - for_output), path.fit(self._output, for_output)
        return plain(NAME, f"bold {BUSY}") + plain(folder) + plain(ARROW, QUIET) + plain(output)
