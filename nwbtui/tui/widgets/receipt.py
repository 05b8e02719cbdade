"""Whether the NWB file holds everything, and what became of each source file."""

from collections.abc import Iterator
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from nwbtui.core.public_json import ReceiptEntry
from nwbtui.core.session import Session
from nwbtui.core.text import count
from nwbtui.tui.safe_text import BAD, GOOD, QUIET, WARNING, hanging, lines, plain, short_paths
from nwbtui.tui.state.row import Recording, State
from nwbtui.tui.widgets.pane import Caption, SessionPane, waiting_text
from nwbtui.tui.widgets.timeline import timeline_lines

FATES = {"not_converted": "Holds nothing more", "converted": "Converted", "metadata": "Read for metadata"}
LEFT_BEHIND, DERIVED = "Not converted", "Derived, and not converted"
# The padding on both sides, and a scroll bar.
MARGINS = 3


class Receipt(SessionPane):
    def __init__(self) -> None:
        self._text = Caption()
        super().__init__("receipt", VerticalScroll(self._text))
        self._recording: Recording | None = None
        self._width = 75

    def compose(self) -> ComposeResult:
        yield self.target

    def subject(self, recording: Recording) -> object:
        return recording.session, recording.state

    def on_resize(self) -> None:
        if self.size.width and self.size.width - MARGINS != self._width:
            self._width = self.size.width - MARGINS
            self.draw(self._recording)

    def draw(self, recording: Recording | None) -> None:
        self._recording = recording
        session = recording.session if recording else None
        if recording and session and session.standing_receipt:
            stale = recording.state is State.CHANGED
            caution = (
                "! This is the receipt of an earlier conversion. Convert again to bring it up to date.\n"
            )
            receipt = _receipt_lines(session, self._width)
            self._text.show(lines([*([plain(caution, WARNING)] if stale else []), *receipt]))
            self.remark(count(len(session.standing_receipt.files), "source file"))
        elif (
            session
            and not session.running
            and (lapsed := [output.path for output in session.outputs if output.lapsed])
        ):
            caution = f"! {short_paths(lapsed[0])} was changed, moved or deleted. Keep the original, and convert again."
            self._text.show(hanging(plain(caution, WARNING), self._width))
            self.remark("")
        else:
            self._text.show(
                plain(waiting_text(recording, "What became of each source file will be here."), QUIET)
            )
            self.remark("")


def _receipt_lines(session: Session, width: int) -> Iterator[Content]:
    if not (receipt := session.standing_receipt):
        return
    symbol, tone = ("✓", GOOD) if _is_safe(session) else ("!", WARNING)
    yield hanging(plain(f"{symbol} {short_paths(receipt.statement)}", f"bold {tone}"), width)
    for output in session.outputs:
        verdict = plain("verified", GOOD) if output.verified else plain("not verified", BAD)
        yield hanging(plain(f"{short_paths(output.path)}  ") + verdict, width)
    warnings = [warning for warning in session.warnings if warning not in receipt.losses]
    for heading, symbol, tone, texts in (
        ("Lost", "✗", BAD, receipt.losses),
        ("Warnings", "!", WARNING, warnings),
    ):
        if texts:
            yield plain(f"\n{heading}", "bold")
            yield from (
                hanging(plain(f"{symbol} ", tone) + plain(short_paths(text)), width) for text in texts
            )
    for output in session.outputs:
        if alignments := output.alignments:
            which = f" in {Path(output.path).name}" if len(session.outputs) > 1 else ""
            yield plain(f"\nClocks{which}", "bold")
            yield from timeline_lines(alignments, width)
    for heading in (LEFT_BEHIND, DERIVED, *FATES.values()):
        if entries := [entry for entry in receipt.files if _heading(entry) == heading]:
            yield plain(f"\n{heading} ({len(entries):,})", "bold")
            yield from _file_lines(session, entries, width)


def _is_safe(session: Session) -> bool:
    if session.may_delete.state == "not_packed":
        return bool(session.receipt and session.receipt.holds_all_data)
    return session.may_delete.allowed


def _heading(entry: ReceiptEntry) -> str:
    return DERIVED if entry.derived else LEFT_BEHIND if entry.left_behind else FATES[entry.fate]


def _file_lines(session: Session, entries: list[ReceiptEntry], width: int) -> Iterator[Content]:
    """Each folder is named once, above its files."""
    folders: dict[str, list[tuple[str, ReceiptEntry]]] = {}
    for entry in entries:
        folder, slash, name = _within(session, entry.path).rpartition("/")
        folders.setdefault(folder + slash, []).append((name, entry))
    for folder, files in folders.items():
        if folder:
            yield hanging(plain(folder, QUIET), width, indent=1, after="/")
        lead = "  " if folder else ""
        for name, entry in files:
            mark = (
                ("! ", WARNING)
                if entry.left_behind and not entry.derived
                else ("– ", QUIET)
                if entry.fate == "not_converted"
                else ("✓ ", GOOD)
            )
            reason = plain(entry.reason and f": {entry.reason}", QUIET)
            yield hanging(Content.assemble(lead, plain(*mark), plain(name), reason), width, len(lead) + 2)


def _within(session: Session, path: str) -> str:
    """A file's path from the folder that the receipt covers, where it lies in that folder."""
    folder, file = Path(session.folder or session.dataset.dataset_path), Path(path)
    return file.relative_to(folder).as_posix() if folder in file.parents else short_paths(path)
