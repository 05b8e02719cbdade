"""Which panes are in view: side by side where there is room, and one at a time where there is not."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message

from nwbtui.tui import keys
from nwbtui.tui.review.pane import Validation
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
    class Changed(Message):
        """Another pane has the keys."""

    def __init__(self) -> None:
        super().__init__()
        self.browser = Browser()
        self.active = "recordings"
        self._detail, self._review = "chat", "validation"
        self._side = Vertical(id="side")

    def compose(self) -> ComposeResult:
        yield self.browser
        with Horizontal(id="details"):
            yield Chat()
            with self._side:
                yield from (Metadata(), Validation(), Receipt(), History())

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
        self.screen.set_focus(self.query_one(f"#{name}", Pane).target, scroll_visible=False)

    def step(self, step: int) -> None:
        names = list(keys.PANES)
        self.open(names[(names.index(self.active) + step) % len(names)])

    def reveal(self, name: str) -> None:
        """Bring a pane into view, taking the keys only from a pane that has to make way for it."""
        if self.active == "recordings":
            self._detail = name
            self._arrange()
        elif not self.has_class("-roomy"):
            self.open(name)

    def _activate(self, name: str) -> None:
        self.active = name
        if name != "recordings":
            self._detail = name
        if name in REVIEWS:
            self._review = name
        self._arrange()
        self.post_message(self.Changed())

    def _arrange(self) -> None:
        width, height = self.size if self.size else self.app.size
        roomy = width >= ROOMY_WIDTH and height >= ROOMY_HEIGHT
        self.set_class(roomy, "-roomy")
        in_view = {"recordings", "chat", "metadata", self._review} if roomy else {self.active, self._detail}
        for pane in self.query(Pane):
            pane.display = pane.id in in_view
        self._side.display = bool(in_view - {"recordings", "chat"})
