"""The conversation about one recording, with the open question pinned above the input."""

from pathlib import Path
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget
from textual.widgets import Input, Static

from nwbtui.core.ages import in_words
from nwbtui.core.chat import ChatMessage
from nwbtui.core.session import Session
from nwbtui.core.text import count, duration_text, rate_text, size_text
from nwbtui.sessions.chat import draft, labels
from nwbtui.tui import keys
from nwbtui.tui.safe_text import (
    BUSY,
    QUIET,
    WARNING,
    broken_at_slashes,
    failure_text,
    lines,
    plain,
    short_paths,
)
from nwbtui.tui.state.backend import Backend
from nwbtui.tui.state.row import Recording
from nwbtui.tui.widgets.composer import Composer, suggestions
from nwbtui.tui.widgets.pane import Caption, SessionPane


class Said(NamedTuple):
    """`kind` is a style class: the speaker, or `failure`."""

    kind: str
    text: Content


class Speech(Widget):
    """One message."""

    def __init__(self, said: Said) -> None:
        super().__init__(classes=said.kind)
        self.said = said

    def update(self, said: Said) -> None:
        if said.kind != self.said.kind:
            self.set_classes(said.kind)
        self.said = said
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return (
            broken_at_slashes(self.said.text, width).get_height(self.styles.get_rules(), width)
            if width
            else 0
        )

    def render(self) -> Content:
        return broken_at_slashes(self.said.text, self.size.width)


class Transcript(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self._shown: list[Speech] = []

    def show(self, transcript: list[Said], afresh: bool = False) -> None:
        """Widgets are used again, as making one costs milliseconds. `afresh` is for another recording's chat."""
        grown = False
        for widget, said in zip(self._shown, transcript, strict=False):
            if widget.said != said:
                widget.update(said)
                grown = True
        gone = self._shown[len(transcript) :]
        added = [Speech(each) for each in transcript[len(self._shown) :]]
        self._shown[len(transcript) :] = added
        if gone:
            self.remove_children(gone)
        if added:
            self.mount_all(added)
        # A reply that grows does not pull back someone who has scrolled up.
        if afresh or gone or added or (grown and self.is_vertical_scroll_end):
            self.scroll_end(animate=False)

    def on_resize(self) -> None:
        self.scroll_end(animate=False)

    def watch_virtual_size(self, before: Size, now: Size) -> None:
        """Messages may be laid out well after they were added, as when the inbox lay over them."""
        if self.scroll_y >= before.height - self.container_size.height:
            self.scroll_end(animate=False)


class Chat(SessionPane):
    BINDINGS = keys.CHAT

    def __init__(self) -> None:
        self.input = Composer()
        super().__init__("chat", self.input)
        self._transcript, self._question = Transcript(), Caption("question")
        self._thinking, self._draft, self._suggestions = map(Caption, ("thinking", "draft", "suggestions"))
        self._recording: Recording | None = None
        self.output_dir = Path()

    def compose(self) -> ComposeResult:
        yield from (self._transcript, self._thinking, self._draft, self._question, self._suggestions)
        yield Horizontal(Static("›", classes="prompt"), self.input, classes="line")

    def subject(self, recording: Recording) -> object:
        return (
            recording.dataset,
            recording.session,
            recording.details.chat,
            recording.asides,
            recording.failure,
            recording.opening,
            recording.sighting,
            self.output_dir,
        )

    def draw(self, recording: Recording | None) -> None:
        if afresh := recording is not self._recording:
            # Half an answer about one animal must not be sent about the next.
            self._recording = recording
            self.input.clear()
        session = recording.session if recording else None
        self._question.show(_question_text(session) if session else Content())
        self._draft.show(plain(draft(session) if session else ""))
        chat = recording.details.chat if recording else []
        self.input.history = [each.text for each in chat if each.speaker == "user"]
        self.input.placeholder = _placeholder(recording)
        self.remark(recording.name if recording else "")
        if recording:
            said = (
                _messages(session, recording.details.chat)
                if session
                else _outline(recording, self.output_dir)
            )
            said += [Said(each.speaker, plain(each.text)) for each in recording.asides]
            failures = [Said("failure", failure_text(recording.failure))] if recording.failure else []
            self._transcript.show([*said, *failures], afresh)

    def show_thinking(self, thinking: bool) -> None:
        self._thinking.show(plain("▶ Thinking… You can keep answering." if thinking else "", QUIET))

    def on_input_changed(self, event: Input.Changed) -> None:
        self._suggestions.show(suggestions(event.value))

    def show_folder(self, backend: Backend) -> None:
        """With no recording to talk about, say why there is none."""
        if self._recording is None:
            advice = (
                f"nwbtui found no recording that it can read in {short_paths(backend.folder)} or below it.\n"
                f"• Press {keys.first_key('rescan')} to look again.\n"
                "• Or quit, and run `nwbtui FOLDER` on the folder that holds your recordings.\n"
                "• `nwbtui demo` opens a sample recording."
            )
            failures = [Said("failure", failure_text(failure)) for failure in backend.failures[:20]]
            text = "Recordings are listed as they are found." if backend.scanning else advice
            self._transcript.show([Said("conversation", plain(text)), *failures])

    def action_turn(self, pages: int) -> None:
        self._transcript.scroll_relative(y=pages * max(1, self._transcript.size.height - 1), animate=False)


def _messages(session: Session, chat: list[ChatMessage]) -> list[Said]:
    question = session.next_question
    # The open question is pinned below, and joins the transcript once it has been dealt with.
    asking = [each for each in chat if question and each.asks]
    explaining = [each for each in chat if session.error and each.speaker == "conversion"]
    return [
        Said(
            "failure" if each in explaining[-1:] else each.speaker,
            plain(each.text if each.speaker == "user" else short_paths(each.text)),
        )
        for each in chat
        if each.text and each not in asking[-1:]
    ]


def _outline(recording: Recording, output_dir: Path) -> list[Said]:
    dataset = recording.dataset
    if recording.is_nwb:
        ways = keys.hints(("pane.validation", "lists its issues"), ("pane.metadata", "its metadata"))
        about = plain(f"An NWB file of {size_text(dataset.total_size_bytes)}. {ways}.")
        return [Said("conversation", lines([plain(recording.name, "bold"), about]))]
    facts = [
        recording.format_title,
        dataset.channel_count and count(dataset.channel_count, "channel"),
        dataset.sampling_rate_hz and rate_text(dataset.sampling_rate_hz),
        dataset.duration_seconds and duration_text(dataset.duration_seconds),
        f"{size_text(dataset.total_size_bytes)} in {count(dataset.file_count, 'file')}",
    ]
    notes = ", ".join(Path(note).name for note in dataset.metadata_files)
    refusal = recording.failure.message if recording.failure else None
    outline = [
        plain(recording.name, "bold"),
        plain(", ".join(str(fact) for fact in facts if fact) + "."),
        plain(f"Notes: {notes}." if notes else "There are no notes beside it."),
        *(plain(f"! {short_paths(problem)}", WARNING) for problem in dataset.problems if problem != refusal),
    ]
    rescan = keys.first_key("rescan")
    if recording.opening:
        step = plain("Reading its headers and notes…", QUIET)
    elif (sighting := recording.sighting) and sighting.state == "failed":
        step = plain(f"✗ {short_paths(sighting.detail)}", WARNING)
    elif sighting:
        step = plain("This folder is watched, so it will be converted by itself once it is finished.")
    elif recording.unreadable and refusal:
        return [Said("conversation", lines(outline))]
    elif recording.unreadable:
        step = plain("It cannot be converted as it is.", f"bold {WARNING}") + plain(
            f" Enter lists what to try, and {rescan} looks again."
        )
    elif recording.lacks_samples:
        step = plain("It has no samples.", f"bold {WARNING}") + plain(
            f" If it is a copy, copy it again, then press {rescan}.\n"
            "Enter makes a file of only the events and spikes that are left."
        )
    else:
        step = plain("Enter converts", f"bold {BUSY}") + plain(
            f" it. The recording itself is never changed.\nThe NWB file goes to {short_paths(output_dir)}. "
            f"{keys.first_key('settings')} opens the settings."
        )
    return [Said("conversation", lines(outline)), Said("conversation", step)]


def _question_text(session: Session) -> Content:
    if question := session.next_question:
        offered = [in_words(question.field, each) for each in question.choices]
        choices = (plain(f"{n} ", f"bold {WARNING}") + plain(each) for n, each in enumerate(offered, 1))
        prompt = plain(f"? {short_paths(question.prompt)}", "bold")
        if not question.choices:
            return prompt
        brief = sum(len(choice) + 5 for choice in offered) <= 50
        return lines([prompt, Content("   " if brief else "\n").join(choices)])
    skipped = labels(each.field for each in session.questions)
    return plain(f"? Skipped, and still open: {skipped}" if skipped else "")


def _placeholder(recording: Recording | None) -> str:
    if recording is None or (recording.opening and not recording.session):
        return ""
    if recording.is_nwb:
        return "Enter lists this file's issues"
    if recording.unreadable:
        return "Enter tries again" if recording.failure else "Enter lists what to try"
    if recording.lacks_samples:
        return "Enter keeps what is left of it"
    if (session := recording.session) is None:
        return "Enter converts this recording"
    if session.error:
        return 'Type "retry" to start again'
    if question := session.next_question:
        return f'Type {"a number, " if question.choices else ""}your answer, or "skip"'
    if session.questions:
        return "Type your answer when you have it"
    return 'Add or correct anything ("location: CA1"), or type /'
