"""What the keys of Validation do to a file: each opens its form, and hands the answer to the reviewer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import App

from nwbtui.core.public_json import LIST_FIELDS, Failure, Issue, Value
from nwbtui.core.review import LOCATION, Change, Remedy, Review
from nwbtui.core.text import count
from nwbtui.sessions.chat import IDENTITY
from nwbtui.tui import keys
from nwbtui.tui.review.backend import guidance
from nwbtui.tui.review.electrodes import ElectrodeEditor
from nwbtui.tui.review.fix_form import FixForm, LineForm
from nwbtui.tui.review.pane import Validation
from nwbtui.tui.review.pick_files import FileChooser
from nwbtui.tui.review.text import change_text, guide_text, history_text, outcomes_text, preview_text
from nwbtui.tui.safe_text import failure_text, lines, plain, short_paths
from nwbtui.tui.screens.confirm import Confirm
from nwbtui.tui.screens.text_view import Reader
from nwbtui.tui.state.backend import REQUESTS, Backend
from nwbtui.tui.state.row import Recording
from nwbtui.tui.widgets.metadata import title_of

if TYPE_CHECKING:
    from nwbtui.sessions.review import Reviews


@dataclass
class ReviewActions:
    """One file under review. `changed` has the main screen draw the recordings that it is given."""

    app: App[object]
    backend: Backend
    pane: Validation
    recording: Recording
    path: Path
    changed: Callable[[list[Recording]], None]

    def __post_init__(self) -> None:
        self._last = self.recording.in_view().get(self.path)

    def review(self) -> Review:
        """The file as last read. A form may outlive a reload that fails."""
        self._last = self.recording.in_view().get(self.path, self._last)
        assert self._last is not None
        return self._last

    def fix(self) -> None:
        if not self.pane.findings:
            self.pane.issues.action_turn()
        elif (guide := self.pane.guide(self.pane.findings[0])).fix:
            # To remove an empty age would leave the same issue, so the form wants a value.
            needed = guide.blocks_dandi and guide.fix.target in IDENTITY and not guide.fix.safe
            remedy = guide.fix.model_copy(update={"safe": None}) if needed else guide.fix
            self._open_fix(guide.title, remedy, self.pane.findings[0].issue)
        else:
            self.pane.action_read()

    def edit(self, field: str) -> None:
        hint = "Put ; between several." if field in LIST_FIELDS else "Type it as you would say it."
        present = Value(value=self.review().values.get(field)).text
        remedy = Remedy(target=field, prompt=f"{hint} An empty line clears it.", safe=present or None)
        self._open_fix(title_of(field), remedy)

    def waive(self) -> None:
        if not (issues := [finding.issue for finding in self.pane.findings]):
            self._tell("Move to an issue first.")
        elif all(issue.waiver for issue in issues):
            self._start(
                self._take(lambda reviews: reviews.unwaive(self.path, issues), "The waiver is lifted.")
            )
        else:
            effect = "DANDI will still refuse the file." if issues[0].severity == "critical" else ""
            lead = f"Why leave {count(len(issues), 'issue')} unfixed? The reason goes in the report. {effect}"

            async def save(reason: str) -> Failure | None:
                return await self._take(lambda reviews: reviews.waive(self.path, issues, reason))

            heading = f"Waive: {guidance().title(issues[0].check_name)}"
            self.app.push_screen(LineForm(heading, plain(lead), save, self._read))

    def ask(self) -> None:
        if self.pane.findings:
            finding = self.pane.findings[0]
            guide = self.pane.guide(finding)
            words = guide_text(guide, finding.issue).plain
            if guide.fix:
                words += f"\nTo fix it, press {keys.first_key('validation.open')} on it in Validation."
            self._start(self.backend.explain(self.recording, finding.issue.check_name, words))

    def safe(self) -> None:
        def offer(review: Review) -> None:
            changes = guidance().safe_changes(review)

            def answered(sure: bool | None) -> None:
                if sure:
                    done = f"Applied {count(len(changes), 'safe fix', 'safe fixes')}."
                    self._start(self._take(lambda each: each.apply(self.path, review.stamp, changes), done))

            if not changes:
                self._tell("No fix is safe to make unasked. Each issue that is left needs a value from you.")
                return
            previews = (preview_text(guidance().preview(review, each.target, each.text)) for each in changes)
            text = lines([plain("These change the form of a value, never its meaning.\n"), *previews])
            self.app.push_screen(Confirm("Safe fixes", text, "apply them", "leave them"), answered)

        self._once_read(offer)

    def undo(self) -> None:
        def undo(review: Review) -> None:
            if standing := [revision for revision in review.history if not revision.undone]:
                done = "Took back " + "; ".join(change_text(edit).plain for edit in standing[-1].edits[:3])
                self._start(self._take(lambda reviews: reviews.undo(self.path, review.stamp), done))
            else:
                self._tell("There is no fix to take back.")

        self._once_read(undo)

    def history(self) -> None:
        heading = f"Fixes to {self.path.name}"
        self._once_read(lambda review: self.app.push_screen(Reader(heading, history_text(review))))

    def reload(self) -> None:
        self._start(self._read())

    def electrodes(self) -> None:
        def edit(which: str) -> None:
            prompt = "Which brain area were they in? Type an atlas acronym or name."
            self._open_fix(f"Location of {which}", Remedy(target=LOCATION + which, prompt=prompt))

        def show(review: Review) -> None:
            if review.electrodes:
                self.app.push_screen(ElectrodeEditor(self.review, edit))
            else:
                self._tell("This file has no electrodes table.")

        self._once_read(show)

    def many(self) -> None:
        guide = self.pane.guide(self.pane.findings[0]) if self.pane.findings else None
        if not guide or not (remedy := guide.fix):
            self._tell("Move to a fixable issue first.")
            return
        issue = self.pane.findings[0].issue
        owners = {
            path: each for each in self.backend.recordings.values() if not each.running for path in each.files
        }

        def chosen(paths: list[Path] | None) -> None:
            async def save(text: str) -> Failure | None:
                answer = await self.backend.reviewer.change_many(files, issue, text)
                self.changed(list(files.values()))
                if isinstance(answer, Failure):
                    return answer
                self.app.call_later(self.app.push_screen, Reader(guide.title, outcomes_text(answer)))
                return None

            if files := {path: owners[path] for path in paths or ()}:
                heading = f"{guide.title}, in {count(len(files), 'file')}"
                self.app.push_screen(FixForm(heading, remedy, self.review, save, self._read))

        self.app.push_screen(FileChooser(guide.title, list(owners), self.path), chosen)

    def report(self) -> None:
        async def write() -> Failure | None:
            answer = await self.backend.reviewer.report(self.path)
            if isinstance(answer, Failure):
                return answer
            self.app.notify(f"The report is in {short_paths(answer)}", timeout=15, markup=False)
            return None

        self._tell("Writing the report…")
        self._start(write())

    def _open_fix(self, heading: str, remedy: Remedy, issue: Issue | None = None) -> None:
        async def save(text: str) -> Failure | None:
            target = remedy.target
            if issue is None and text == remedy.safe:
                # Saving an untouched value would put "user" in the place of its true source.
                return None
            if issue and target == "recording_location":
                # A saved report cannot tell whether some electrodes have a good location to keep.
                if self.path not in self.recording.reviews and (failure := await self._read()):
                    return failure
                target = (guidance().guide(issue, self.review()).fix or remedy).target
            stamp, changes = self.review().stamp, [Change(target=target, text=text)]
            return await self._take(lambda reviews: reviews.apply(self.path, stamp, changes))

        self.app.push_screen(FixForm(heading, remedy, self.review, save, self._read))

    async def _take(self, step: "Callable[[Reviews], Review]", done: str = "") -> Failure | None:
        failure = await self.backend.reviewer.change(self.recording, self.path, step)
        self.changed([self.recording])
        if not failure and (news := " ".join([done, *self.review().notes]).strip()):
            self._tell(news)
        return failure

    async def _read(self) -> Failure | None:
        failure = await self.backend.reviewer.read(self.recording, self.path)
        self.changed([self.recording])
        return failure

    def _once_read(self, then: Callable[[Review], object]) -> None:
        """A saved report is enough for the tree, but lacks the history and the electrodes."""

        async def read() -> Failure | None:
            failure = await self._read()
            if not failure:
                then(self.review())
            return failure

        if review := self.recording.reviews.get(self.path):
            then(review)
        else:
            self._start(read())

    def _start(self, step: Awaitable[Failure | None]) -> None:
        async def see_to() -> None:
            failure = await step
            self.changed([self.recording])
            if failure:
                way = plain(f"\n{keys.first_key('validation.reload')} in Validation reads the file again.")
                self.app.push_screen(Reader("Not done", lines([failure_text(failure), way])))

        self.app.run_worker(see_to(), group=REQUESTS)

    def _tell(self, text: str) -> None:
        self.app.notify(plain(text).plain, markup=False)
