"""Each request that an agent handled for this recording, the newest first."""

from datetime import datetime

from textual.app import ComposeResult

from nwbtui.core.chat import Step
from nwbtui.core.text import count, duration_text
from nwbtui.tui.safe_text import BAD, GOOD, QUIET, plain
from nwbtui.tui.state.row import Recording
from nwbtui.tui.widgets.pane import Caption, SessionPane, waiting_text
from nwbtui.tui.widgets.table import Column, Row, Table

COLUMNS = (
    Column("When", least=9, keep="end"),
    Column("Agent"),
    Column("Step", least=10, stretch=True),
    Column("Outcome", least=10),
    Column("Took", align="right"),
)
STEPS = {
    "Open": "Read the recording",
    "Say": "Heard you",
    "SetValues": "Set a value",
    "Extract": "Weighed the model's reading",
    "ReadNotes": "The model read the notes",
    "WordFailure": "The model worded a failure",
    "WordSummary": "The model worded the verdict",
    "Converse": "Took a question",
    "ChooseModel": "Saw to the model",
    "LookUp": "Looked up a name",
    "FindPaper": "Looked up a paper",
    "Launch": "Looked for work",
    "Write": "Wrote the file",
    "Evaluate": "Validated",
    "Cancel": "Cancelled",
    "Fail": "Explained a failure",
}


class History(SessionPane):
    def __init__(self) -> None:
        self.table = Table(*COLUMNS)
        super().__init__("history", self.table)
        self._empty = Caption("waiting")

    def compose(self) -> ComposeResult:
        yield from (self._empty, self.table)

    def subject(self, recording: Recording) -> object:
        return recording.details.history, recording.state

    def draw(self, recording: Recording | None) -> None:
        steps = recording.details.history if recording else []
        self._empty.show(plain("" if steps else waiting_text(recording, "Each step will be listed here.")))
        self.table.fill([_row(step) for step in reversed(steps)])
        self.remark(f"{count(len(steps), 'step')}, newest first" if steps else "")


def _row(step: Step) -> Row:
    return Row(
        (f"{datetime.fromisoformat(step.at).astimezone():%d %b %H:%M:%S}", QUIET),
        step.agent,
        STEPS.get(step.action.partition(" ")[0], step.action),
        ("✓ done", GOOD) if step.outcome == "done" else (f"✗ {step.outcome.replace('_', ' ')}", BAD),
        duration_text(round(step.seconds, 2)),
    )
