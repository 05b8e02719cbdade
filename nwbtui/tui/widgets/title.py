"""Where the recordings are, and where their NWB files go; whether they are watched, the inbox, and the model."""

from rich.cells import cell_len
from textual.content import Content
from textual.widget import Widget

from nwbtui.tui import keys
from nwbtui.tui.safe_text import BUSY, GOOD, QUIET, WARNING, one_line, plain, short_paths
from nwbtui.tui.state.backend import Backend
from nwbtui.tui.state.row import Recording
from nwbtui.tui.widgets.table import Column

NAME, ARROW = "nwbtui  ", "  NWB files go to "


class TitleBar(Widget):
    _folder = _output = _model = _tokens = _key = ""
    _watched, _waiting = False, 0

    def show(self, backend: Backend, recording: Recording | None, typing: bool) -> None:
        """While the user is `typing`, a letter would not open the inbox."""
        session = recording.session if recording else None
        used = session.tokens.sent + session.tokens.received if session else 0
        before = self._shown()
        self._folder = one_line(short_paths(backend.folder))
        self._output = one_line(short_paths(session.output_dir if session else backend.output_dir))
        self._model, self._tokens = one_line(backend.model or ""), f" · {used:,} tokens" if used else ""
        self._watched, self._waiting = backend.listed.watched, len(backend.inbox)
        self._key = (keys.key_of if typing else keys.first_key)("inbox").replace("Ctrl+", "^")
        if self._shown() != before:
            self.refresh()

    def _shown(self) -> object:
        return self._folder, self._output, self._model, self._tokens, self._watched, self._waiting, self._key

    def render(self) -> Content:
        width = self.size.width
        label = Column("").fit(self._model, max(8, width // 4)).rstrip()
        model = Content.assemble(
            plain("  ● watching" if self._watched else "", GOOD),
            plain(f"  inbox {self._waiting:,} ({self._key})" if self._waiting else "", WARNING),
            plain(f"  model: {label}{self._tokens}" if self._model else "", QUIET),
        )
        least = min(cell_len(self._folder), 12) + min(cell_len(self._output), 16)
        arrow = ARROW if width - cell_len(NAME + ARROW) - model.cell_length >= least else " → "
        room = max(8, width - cell_len(NAME + arrow) - model.cell_length)
        for_output = min(cell_len(self._output), max(room // 2, room - cell_len(self._folder)))
        path = Column("", keep="end")
        folder, output = path.fit(self._folder, room - for_output), path.fit(self._output, for_output)
        places = plain(NAME, f"bold {BUSY}") + plain(folder) + plain(arrow, QUIET) + plain(output)
        return places + plain(" " * (width - places.cell_length - model.cell_length)) + model
