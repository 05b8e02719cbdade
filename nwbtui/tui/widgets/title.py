"""Where the recordings are, and where their NWB files go; and which model is in use."""

from pathlib import Path

from rich.cells import cell_len
from textual.content import Content
from textual.widget import Widget

from nwbtui.tui.recording import Recording
from nwbtui.tui.widgets.table import Column
from nwbtui.tui.wording import BUSY, QUIET, one_line, plain, short_paths

NAME, ARROW = "nwbtui  ", "  NWB files go to "


class TitleBar(Widget):
    def __init__(self, folder: Path, output_dir: Path) -> None:
        super().__init__()
        self._folder, self._output = (one_line(short_paths(path)) for path in (folder, output_dir))
        self._model = self._tokens = ""

    def show(self, model: str | None, recording: Recording | None) -> None:
        tokens = recording.session.tokens if recording and recording.session else None
        used = tokens.sent + tokens.received if tokens else 0
        shown = (one_line(model or ""), f" · {used:,} tokens" if used else "")
        if shown != (self._model, self._tokens):
            self._model, self._tokens = shown
            self.refresh()

    def render(self) -> Content:
        width = self.size.width
        label = Column("").fit(self._model, max(8, width // 4)).rstrip()
        model = f"  model: {label}{self._tokens}" if self._model else ""
        arrow = ARROW if width - cell_len(model) >= 60 else " → "
        room = max(8, width - cell_len(NAME + arrow + model))
        for_output = min(cell_len(self._output), max(room // 2, room - cell_len(self._folder)))
        path = Column("", keep="end")
        folder, output = path.fit(self._folder, room - for_output), path.fit(self._output, for_output)
        places = plain(NAME, f"bold {BUSY}") + plain(folder) + plain(arrow, QUIET) + plain(output)
        return places + plain(" " * (width - places.cell_length - cell_len(model)) + model, QUIET)
