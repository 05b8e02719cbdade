"""Whether the NWB file holds everything, and what became of each source file."""

from collections.abc import Iterator
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from nwbtui.core.session import Session
from nwbtui.core.text import count
from nwbtui.tui.recording import Recording, State
from nwbtui.tui.widgets.pane import Caption, SessionPane, waiting_text
from nwbtui.tui.wording import BAD, GOOD, QUIET, WARNING, in_app_terms, lines, plain, short_paths

FATES = {"not_converted": "Not converted", "converted": "Converted", "metadata": "Read for metadata"}


class Receipt(SessionPane):
    def __init__(self) -> None:
        self._text = Caption()
        super().__init__("receipt", VerticalScroll(self._text))

    def compose(self) -> ComposeResult:
        yield self.target

    def subject(self, recording: Recording) -> object:
        return recording.session, recording.state

    def draw(self, recording: Recording | None) -> None:
        session = recording.session if recording else None
        if recording and session and session.standing_receipt:
            stale = recording.state is State.CHANGED
            caution = (
                "! This is the receipt of an earlier conversion. Convert again to bring it up to date.\n"
            )
            self._text.show(lines([*([plain(caution, WARNING)] if stale else []), *_receipt_lines(session)]))
            self.remark(count(len(session.standing_receipt.files), "source file"))
        else:
            self._text.show(
                plain(waiting_text(recording, "What became of each source file will be here."), QUIET)
            )
            self.remark("")


def _receipt_lines(session: Session) -> Iterator[Content]:
    if not (receipt := session.standing_receipt):
        return
    symbol, tone = ("✓", GOOD) if receipt.holds_all_data else ("!", WARNING)
    yield plain(f"{symbol} {short_paths(receipt.statement)}", f"bold {tone}")
    for output in session.outputs:
        verdict = plain("verified", GOOD) if output.verified else plain("not verified", BAD)
        yield plain(f"{short_paths(output.path)}  ") + verdict
    warnings = [warning for warning in session.result().warnings if warning not in receipt.losses]
    for heading, symbol, tone, texts in (
        ("Lost", "✗", BAD, receipt.losses),
        ("Warnings", "!", WARNING, warnings),
    ):
        if texts:
            yield plain(f"\n{heading}", "bold")
            yield from (plain(f"{symbol} ", tone) + plain(in_app_terms(text)) for text in texts)
    for fate, heading in FATES.items():
        if entries := [entry for entry in receipt.files if entry.fate == fate]:
            yield plain(f"\n{heading} ({len(entries):,})", "bold")
        for entry in sorted(entries, key=lambda entry: not entry.left_behind):
            mark = (
                ("! ", WARNING)
                if entry.left_behind
                else ("– ", QUIET)
                if fate == "not_converted"
                else ("✓ ", GOOD)
            )
            yield (
                plain(*mark)
                + plain(_within(session, entry.path))
                + plain(entry.reason and f": {entry.reason}", QUIET)
            )


def _within(session: Session, path: str) -> str:
    """A file's path from the recording's folder, where it lies in that folder."""
    folder, file = Path(session.dataset.dataset_path), Path(path)
    return file.relative_to(folder).as_posix() if folder in file.parents else short_paths(path)
