"""Forms that change an NWB file: a fix with its preview, and a waiver with its reason."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from nwbtui.core.ages import with_words
from nwbtui.core.public_json import Failure
from nwbtui.core.review import LOCATION, Preview, Remedy, Review
from nwbtui.tui import keys
from nwbtui.tui.review.backend import guidance
from nwbtui.tui.review.text import preview_text
from nwbtui.tui.safe_text import BUSY, QUIET, WARNING, failure_text, lines, one_line, plain
from nwbtui.tui.state.backend import REQUESTS
from nwbtui.tui.widgets.pane import Caption

MOST_CHOICES = 6
Save = Callable[[str], Awaitable[Failure | None]]
Reload = Callable[[], Awaitable[Failure | None]]


class LineForm(ModalScreen[None]):
    """One line to type. It stays open until the file has taken it, so that nothing typed is lost."""

    BINDINGS = keys.FORM
    AUTO_FOCUS: ClassVar[str | None] = "Input"

    def __init__(self, heading: str, lead: Content, save: Save, reload: Reload, text: str = "") -> None:
        super().__init__()
        self._heading, self._lead, self._save, self._reload = heading, lead, save, reload
        self.input = Input(one_line(text), compact=True)
        self._verdict, self._menu = Caption("verdict"), Caption("choices")
        self._choices: list[tuple[str, str]] = []
        self._chosen: int | None = None
        self._busy = False

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False) as dialog:
            dialog.border_title = plain(one_line(self._heading))
            dialog.border_subtitle = plain(f"Enter saves · {keys.hints(('form.close', 'closes'))}")
            yield from (Static(self._lead), self.input, self._verdict, self._menu)

    def verdict(self, text: str) -> Content:
        return Content()

    def objection(self, text: str) -> str | None:
        return None if text.strip() else "Type the reason first."

    def choices(self, text: str) -> list[tuple[str, str]]:
        """Each is a text to put in the line, and its meaning."""
        return []

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        text = self.input.value
        if self._chosen is None or self._choices[self._chosen][0] != text:
            self._choices, self._chosen = self.choices(text), None
        if not self._busy:
            self._verdict.show(self.verdict(text))
        top = max(0, (self._chosen or 0) - MOST_CHOICES + 1)
        menu = [
            plain(f"{'▌' if number == self._chosen else ' '}{one_line(choice)}", BUSY)
            + plain(f"  {meaning}", QUIET)
            for number, (choice, meaning) in enumerate(self._choices[top : top + MOST_CHOICES], top)
        ]
        self._menu.show(lines([plain(keys.hints(("form.next", "chooses")), QUIET), *menu] if menu else []))

    def action_choose(self, step: int) -> None:
        if self._choices:
            self._chosen = (min(step, 0) if self._chosen is None else self._chosen + step) % len(
                self._choices
            )
            self.input.value = self._choices[self._chosen][0]
            self.input.action_end()
            self.on_input_changed()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if objection := self.objection(event.value):
            self._verdict.show(plain(f"✗ {objection}", WARNING))
        else:
            self._attempt("Saving, and validating again…", lambda: self._save(event.value), self.dismiss)

    def action_reload(self) -> None:
        self._attempt("Reading the file again…", self._reload, self.on_input_changed)

    def _attempt(self, doing: str, step: Reload, then: Callable[[], object]) -> None:
        async def attempt() -> None:
            failure = await step()
            self._busy = False
            if self not in app.screen_stack:
                if failure:
                    app.notify(failure_text(failure).plain, severity="error", markup=False)
            elif failure:
                way = f"{keys.first_key('form.reload')} reads the file again, and keeps what you typed."
                self._verdict.show(lines([failure_text(failure), plain(way, BUSY)]))
            elif self.is_active:
                then()

        app = self.app
        if not self._busy:
            self._busy = True
            self._verdict.show(plain(f"▶ {doing}", BUSY))
            # The app owns the work, so that closing the form does not abandon it.
            app.run_worker(attempt(), group=REQUESTS)


class FixForm(LineForm):
    """`review` gives the file as last read, which a reload changes."""

    def __init__(
        self, heading: str, remedy: Remedy, review: Callable[[], Review], save: Save, reload: Reload
    ) -> None:
        self._remedy, self._review = remedy, review
        examples = [plain(f"For example: {remedy.examples}", QUIET)] if remedy.examples else []
        super().__init__(heading, lines([plain(remedy.prompt), *examples]), save, reload, remedy.safe or "")

    def _preview(self, text: str) -> Preview:
        return guidance().preview(self._review(), self._remedy.target, text)

    def verdict(self, text: str) -> Content:
        preview = self._preview(text)
        if text.strip() or self._remedy.safe == "":
            return preview_text(preview)
        return plain(f"Now: {one_line(with_words(preview.target, preview.before)) or '(empty)'}", QUIET)

    def objection(self, text: str) -> str | None:
        # A stray Enter must not clear a value.
        if not text.strip() and self._remedy.safe is None:
            return "Type the value first."
        return self._preview(text).refusal

    def choices(self, text: str) -> list[tuple[str, str]]:
        from nwbtui.sessions.fields import regions_starting

        if not text.strip():
            return [(choice, "") for choice in self._remedy.choices]
        target = self._remedy.target
        if target.startswith(LOCATION) or target.endswith(("recording_location", "location")):
            return [(region.acronym, region.name) for region in regions_starting(text)]
        typed = text.strip().casefold()
        begun = [choice for choice in self._remedy.choices if choice.casefold().startswith(typed)]
        return [(choice, "") for choice in self._preview(text).choices or begun]
