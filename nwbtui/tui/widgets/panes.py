"""Which panes are in view: side by side where there is room, and one at a time where there is not."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message

from nwbtui.tui import keys
from nwbtui.tui.review.pane import Validation
from nwbtui.tui.state.row import Recording
from nwbtui.tui.study.pane import Study
from nwbtui.tui.widgets.browser import Browser
from nwbtui.tui.widgets.chat import Chat
from nwbtui.tui.widgets.history import History
from nwbtui.tui.widgets.metadata import Metadata
from nwbtui.tui.widgets.pane import Pane
from nwbtui.tui.widgets.receipt import Receipt

ROOMY_WIDTH, ROOMY_HEIGHT = 110, 26
# These take turns in one corner of the roomy layout.
REVIEWS = ("validation", "receipt", "history")


class Panes(Vertical):
    """`listing` is the list that the session on show was chosen in: "study" or "recordings"."""

    class Changed(Message):
        """Another pane has the keys."""

    def __init__(self, first: str, relist: Callable[[], None]) -> None:
        """`relist` brings the list up to date that has just taken the other's place."""
        super().__init__()
        self._relist = relist
        self.browser, self.study = Browser(), Study()
        self.active = self.listing = first
        self._details = Horizontal(id="details")
        self._detail, self._review = "chat", "validation"
        self._side = Vertical(id="side")

    def compose(self) -> ComposeResult:
        yield self.browser
        with self._details:
            yield Chat()
            with self._side:
                yield from (Metadata(), Validation(), Receipt(), History())
        yield self.study

    @property
    def shown(self) -> Recording | None:
        return (self.study if self.listing == "study" else self.browser).highlighted

    def on_mount(self) -> None:
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        for pane in self.query(Pane):
            if pane.has_focus_within and pane.id and pane.id != self.active:
                self._activate(pane.id)

    def on_click(self, event: events.Click) -> None:
        for node in event.widget.ancestors_with_self if event.widget else ():
            if isinstance(node, Pane) and node.id:
                self.open(node.id)

    def open(self, name: str) -> None:
        self._activate(name)
        target = self.study.table if name == "study" else self.query_one(f"#{name}", Pane).target
        self.screen.set_focus(target, scroll_visible=False)

    def go_to(self, recording: Recording) -> None:
        (self.study.table if self.listing == "study" else self.browser).go_to(recording)

    def step(self, step: int) -> None:
        names = [self.listing, *list(keys.PANES)[1:]]
        self.open(names[(names.index(self.active) + step) % len(names)])

    def reveal(self, name: str) -> None:
        """Bring a pane into view, taking the keys only from a pane that has to make way for it."""
        if self.active == "recordings":
            self._detail = name
            self._arrange()
        elif self.active != "study" and not self.has_class("-roomy"):
            self.open(name)

    def _activate(self, name: str) -> None:
        self.active, self.study.typing = name, False
        if name not in ("study", "recordings"):
            self._detail = name
        elif name != self.listing:
            shown, self.listing = self.shown, name
            self._relist()
            if shown:
                self.go_to(shown)
        if name in REVIEWS:
            self._review = name
        self._arrange()
        self.post_message(self.Changed())

    def _arrange(self) -> None:
        width, height = self.size if self.size else self.app.size
        roomy = width >= ROOMY_WIDTH and height >= ROOMY_HEIGHT
        self.set_class(roomy, "-roomy")
        in_view = {self.listing, "chat", "metadata", self._review} if roomy else {self.active, self._detail}
        self.study.display, self._details.display = self.active == "study", self.active != "study"
        for pane in self.query(Pane):
            pane.display = pane.id in in_view
        self._side.display = bool(in_view - {"recordings", "chat"})
