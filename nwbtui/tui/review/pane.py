"""What the checks found: the tree, a search line, and the highlighted issue in plain words."""

import gc
from collections.abc import Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content

from nwbtui.core.review import Guide, Review
from nwbtui.tui import keys
from nwbtui.tui.review.backend import guidance
from nwbtui.tui.review.text import full_text, guide_text
from nwbtui.tui.review.tree import HEADINGS, IssueTree
from nwbtui.tui.review.tree_rows import FILTERS, Finding, Outline, counts_text
from nwbtui.tui.safe_text import BUSY, GOOD, QUIET, failure_text, lines, one_line, plain
from nwbtui.tui.screens.text_view import Reader
from nwbtui.tui.state.row import Recording
from nwbtui.tui.widgets.pane import Caption, SessionPane, waiting_text

FILTER_NAMES = {"critical": "critical", "warning": "warnings", "info": "suggestions", "fixable": "fixable"}
HINTS = ("next", "filter", "search", "ask", "waive", "undo", "safe", "electrodes")
MANY_ISSUES = 1000


class Validation(SessionPane):
    _busy = False

    def __init__(self) -> None:
        self.issues = IssueTree(self._explain, self._frame)
        super().__init__("validation", self.issues)
        self._empty, self._detail, self._hints = Caption("waiting"), Caption("detail"), Caption("hints")
        self._recording: Recording | None = None
        self._reviews: dict[Path, Review] = {}
        self._counts = ""

    def compose(self) -> ComposeResult:
        yield from (self._empty, self.issues, self._detail, self._hints)

    @property
    def findings(self) -> Sequence[Finding]:
        """Those of the highlighted line, if it is an issue or its repeats."""
        line = self.issues.line
        return line.findings if line and line.is_issue else ()

    @property
    def path(self) -> Path | None:
        """The file that the cursor is in."""
        return self.issues.line.findings[0].path if self.issues.line else None

    def guide(self, finding: Finding) -> Guide:
        return guidance().guide(finding.issue, self._reviews[finding.path])

    def subject(self, recording: Recording) -> object:
        return (
            recording.in_view(),
            dict(recording.unread),
            recording.state,
            recording.running,
            recording.checking,
        )

    def draw(self, recording: Recording | None) -> None:
        reviews = recording.in_view() if recording else {}
        another = recording is not self._recording
        # Kept, since the frame is also drawn between subjects, and nothing would take back what it said then.
        self._busy = bool(recording and reviews and (recording.running or recording.checking))
        if another:
            self._recording, self.issues.outline = recording, Outline()
            self.issues.searching = False
        if another or reviews != self._reviews:
            self._reviews = reviews
            findings = [each for path, review in reviews.items() for each in _findings(path, review)]
            self.issues.outline.take(findings)
            self._counts = counts_text(findings) if findings else ""
            self.issues.redraw(from_top=another)
            if len(findings) >= MANY_ISSUES:
                _spare_the_collector()
        self._frame()

    def _frame(self) -> None:
        recording, outline = self._recording, self.issues.outline
        notes = [failure_text(failure) for failure in recording.unread.values()] if recording else []
        if notes:
            notes.append(plain(f"{keys.first_key('validation.reload')} reads the file again."))
        elif recording and recording.is_nwb and not self._reviews:
            notes.append(plain("Validating the file…"))
        elif not self._reviews:
            notes.append(plain(waiting_text(recording, "NWB Inspector's findings will be here.")))
        elif not outline.findings:
            notes.append(plain("✓ NWB Inspector found no issues.", GOOD))
        notes += [plain(f"! {review.read_only}") for review in self._reviews.values() if review.read_only]
        self._empty.show(lines(notes))
        self._hints.show(self._hint_text() if self._reviews else Content(), resize=False)
        only = f"only {FILTER_NAMES[outline.only]}" if outline.only != "all" else ""
        self.remark(" · ".join(filter(None, ["checking…" if self._busy else "", only, self._counts])))

    def _hint_text(self) -> Content:
        typed = one_line(self.issues.outline.search)[-40:]
        if self.issues.searching:
            ways = f"  Enter keeps it · {keys.hints(('search.close', 'drops it'))}"
            return plain("Search: ", f"bold {BUSY}") + plain(typed) + plain("▏", BUSY) + plain(ways, QUIET)
        hints = "  ".join(f"{keys.first_key(f'validation.{name}')} {name}" for name in HINTS)
        return plain(f"Search: {typed}  " if typed else "", BUSY) + plain(hints, QUIET)

    def _explain(self) -> None:
        line = self.issues.line
        if line is None and self.issues.outline.findings:
            text = plain(
                keys.hints(("validation.filter", "changes the filter"), ("validation.search", "the search"))
            )
        elif line is None:
            text = Content()
        elif line.is_issue:
            text = guide_text(self.guide(line.findings[0]), line.findings[0].issue, brief=True)
        elif line.kind == "file":
            text = plain(self._reviews[line.findings[0].path].report.summary)
        else:
            text = plain(HEADINGS[line.findings[0].group][2])
        self._detail.show(text, resize=False)

    def action_next(self) -> None:
        self.issues.step(1)

    def action_previous(self) -> None:
        self.issues.step(-1)

    def action_filter(self) -> None:
        outline = self.issues.outline
        outline.only = FILTERS[(FILTERS.index(outline.only) + 1) % len(FILTERS)]
        self.issues.redraw(from_top=True)
        self._frame()

    def action_search(self) -> None:
        self.issues.search(self.issues.outline.search, typing=bool(self.issues.outline.findings))

    def action_read(self) -> None:
        if self.findings:
            guide = self.guide(self.findings[0])
            self.app.push_screen(Reader(guide.title, full_text(guide, self.findings[0].issue)))


def _spare_the_collector() -> None:
    """A full garbage collection would visit every issue, in the middle of some later key."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def _findings(path: Path, review: Review) -> list[Finding]:
    firsts = {issue.check_name: issue for issue in reversed(review.report.issues)}
    guides = {check: guidance().guide(issue, review) for check, issue in firsts.items()}
    findings = []
    for issue in review.report.issues:
        guide = guides[issue.check_name]
        words = f"{guide.title} {issue.message} {issue.location} {issue.check_name}".casefold()
        findings.append(Finding(path, issue, guide.fix is not None, words))
    return findings
