"""What the panes have in common."""

from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from nwbtui.tui import keys
from nwbtui.tui.safe_text import one_line, plain
from nwbtui.tui.state.row import Recording


class Caption(Static):
    """Takes no room while it is empty, and is drawn again only when its text changes."""

    def __init__(self, classes: str = "") -> None:
        super().__init__(classes=classes, markup=False)
        self._text = Content()
        self.display = False

    def show(self, text: Content, resize: bool = True) -> None:
        """A caption whose height is fixed need not `resize`, which lays the whole screen out again."""
        if not text.is_same(self._text):
            self._text, self.display = text, bool(text)
            self.update(text, layout=resize)


class Pane(Vertical):
    """A framed part of the screen, with one widget that takes the keys. Its id names it in `keys.PANES`."""

    def __init__(self, name: str, target: Widget) -> None:
        super().__init__(id=name)
        self.target = target
        self.border_title = keys.PANES[name].description
        self._remark = ""

    def remark(self, text: str) -> None:
        """A few words in the frame."""
        if text != self._remark:
            self._remark = text
            self.border_subtitle = plain(one_line(text)) if text else None


class SessionPane(Pane):
    """Shows one side of the highlighted recording."""

    _drawn: object = ()

    def show(self, recording: Recording | None) -> None:
        subject = (recording, self.subject(recording) if recording else None)
        if subject != self._drawn:
            self._drawn = subject
            self.draw(recording)

    def subject(self, recording: Recording) -> object:
        """All that `draw` depends on. While it stays the same, the pane and its cursor are left alone."""
        raise NotImplementedError

    def draw(self, recording: Recording | None) -> None:
        raise NotImplementedError


def waiting_text(recording: Recording | None, what: str) -> str:
    """Why a pane is empty, and what to do about it. `what` says what will be in it."""
    if recording is None:
        step = f"Choose a recording first ({keys.key_of('pane.recordings')})."
    elif recording.is_nwb:
        step = "This NWB file is listed by itself, with no conversion behind it."
    elif recording.running or recording.opening:
        step = "The conversion is under way."
    elif recording.session and recording.session.questions and not recording.session.error:
        step = f"Answer the question in the chat first ({keys.key_of('pane.chat')})."
    elif recording.unreadable:
        step = f"This recording cannot be converted as it is. The chat says why ({keys.key_of('pane.chat')})."
    else:
        step = f"Press {keys.first_key('convert')} to convert this recording."
    return f"{what}\n{step}"
