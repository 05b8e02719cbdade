"""The help page, made from the keys and states themselves so that it cannot fall behind them."""

from collections.abc import Iterable

from textual.binding import Binding
from textual.content import Content

from nwbtui.core.study import SIGNS
from nwbtui.sessions.chat import COMMANDS
from nwbtui.tui import keys
from nwbtui.tui.safe_text import BUSY, lines, plain
from nwbtui.tui.state.row import State
from nwbtui.tui.study.lines import TONES

STEPS = (
    "1. Choose a session with ↑ and ↓. Enter opens it, and Enter again converts it.",
    "2. Answer the questions in the chat while it is being written.",
    "3. Fix what Validation lists, and read the Receipt.",
)
IN_CHAT = {
    "female, 8 weeks": "Answer in plain words, or with the number of a choice",
    "location: CA1": "Set any field",
    "Tab": "Complete a command or a field's name",
    "↑, ↓": "Bring back a line that you typed",
    "PgUp, PgDn": "Scroll through the chat",
    **{command.usage: command.meaning for command in COMMANDS},
}


def help_text() -> Content:
    return lines(
        [
            *map(plain, STEPS),
            _heading("Actions (in the chat, or with a question open, use the second key)"),
            *_keys([*keys.ACTIONS, keys.PALETTE]),
            _heading("In the study"),
            *_keys([*keys.STUDY_MOVES, *keys.STUDY_ACTIONS, *keys.MARKS]),
            _heading("Panes"),
            *_keys([keys.BACK, *keys.MOVES, *keys.PANES.values()]),
            _heading("In Recordings"),
            *_keys(keys.MARKS),
            _heading("In the queue"),
            *_keys(keys.QUEUE_ACTIONS),
            _heading("In the inbox"),
            *_keys(keys.INBOX_ACTIONS),
            _heading("In Validation"),
            *_keys(keys.REVIEW),
            _heading("In the chat"),
            *(_entry(words, meaning) for words, meaning in IN_CHAT.items()),
            _heading("Signs in the study"),
            *(_entry(sign, meaning, TONES[state], 3) for state, (sign, meaning) in SIGNS.items()),
            _heading("States"),
            *(_entry(state.label, state.meaning, state.tone, 14) for state in State),
        ]
    )


def _heading(text: str) -> Content:
    return plain(f"\n{text}", "bold")


def _keys(bindings: Iterable[Binding]) -> list[Content]:
    return [_entry(", ".join(keys.key_names(binding)), binding.tooltip) for binding in bindings]


def _entry(term: str, meaning: str, tone: str = BUSY, width: int = 18) -> Content:
    return plain(term.ljust(width), tone) + plain(meaning)
