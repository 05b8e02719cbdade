"""Every key of the app, under an id. The footer, the help and the command palette are made from these.

A letter is typed into the chat while its input has focus, so each action also has a key that is not.
"""

from textual.binding import Binding, BindingType


def _key(name: str, keys: str, action: str, label: str, meaning: str = "", show: bool = False) -> Binding:
    return Binding(keys, action, label, show=show, tooltip=meaning, id=name)


PANES = {
    "recordings": _key(
        "pane.recordings", "f2,escape", "open('recordings')", "Recordings", "Choose a recording"
    ),
    "chat": _key("pane.chat", "f3", "open('chat')", "Chat", "Answer questions and give metadata"),
    "metadata": _key("pane.metadata", "f4", "open('metadata')", "Metadata", "See and edit each value"),
    "validation": _key(
        "pane.validation", "f5", "open('validation')", "Validation", "See what the checks found"
    ),
    "receipt": _key("pane.receipt", "f6", "open('receipt')", "Receipt", "See what became of each file"),
    "history": _key("pane.history", "f7", "open('history')", "History", "See each step that was taken"),
}
MOVES = [
    _key("pane.next", "tab", "step(1)", "Next pane", "Go to the next pane", show=True),
    _key("pane.previous", "shift+tab", "step(-1)", "Previous pane", "Go to the previous pane"),
]
ACTIONS = [
    _key("convert", "c,ctrl+s", "convert", "Convert", "Convert this recording, or try again", show=True),
    _key("cancel", "x,f8", "cancel", "Cancel", "Stop converting this recording", show=True),
    _key("rescan", "r,ctrl+r", "rescan", "Rescan", "Look through the folder again"),
    _key("problems", "p,f9", "problems", "Problems", "List all that could not be read"),
    _key("library", "l,ctrl+l", "library", "Library", "Search and edit the lab's subjects and rigs"),
    _key("theme", "t,ctrl+t", "app.next_theme", "Theme", "Switch between dark and light"),
    _key("help", "question_mark,f1", "help", "Help", "Show the keys and what the states mean", show=True),
    _key("quit", "q,ctrl+q", "app.quit", "Quit", "Leave; running conversions carry on", show=True),
]
PALETTE = Binding(
    "ctrl+p",
    "command_palette",
    "Commands",
    show=False,
    priority=True,
    tooltip="Find any action",
    id="palette",
)
COMMANDS = [*ACTIONS, *PANES.values(), *MOVES]

MAIN: list[BindingType] = [*MOVES, *PANES.values(), *ACTIONS]
TABLE: list[BindingType] = [
    _key("table.up", "up,k", "move(-1)", "Up"),
    _key("table.down", "down,j", "move(1)", "Down"),
    _key("table.page_up", "pageup", "page(-1)", "Page up"),
    _key("table.page_down", "pagedown", "page(1)", "Page down"),
    _key("table.first", "home", "first", "First"),
    _key("table.last", "end", "last", "Last"),
]
BROWSER: list[BindingType] = [_key("recordings.convert", "enter", "screen.convert", "Convert")]
CHAT: list[BindingType] = [
    _key("chat.earlier", "pageup", "turn(-1)", "Earlier"),
    _key("chat.later", "pagedown", "turn(1)", "Later"),
]
COMPOSER: list[BindingType] = [
    _key("chat.complete", "tab", "complete", "Complete"),
    _key("chat.previous", "up", "recall(1)", "Previous line"),
    _key("chat.next", "down", "recall(-1)", "Next line"),
]
METADATA: list[BindingType] = [_key("metadata.edit", "enter", "edit", "Edit", show=True)]
TREE: list[BindingType] = [
    _key("validation.open", "enter", "select_cursor", "Open", show=True),
    _key("validation.up", "k", "cursor_up", "Up"),
    _key("validation.down", "j", "cursor_down", "Down"),
    _key("validation.fold", "left", "fold", "Fold"),
    _key("validation.unfold", "right", "unfold", "Unfold"),
]
READER: list[BindingType] = [_key("reader.close", "escape,enter,q,f1,question_mark", "dismiss", "Close")]
EDITOR: list[BindingType] = [_key("editor.close", "escape", "dismiss", "Close")]
CONFIRM: list[BindingType] = [
    _key("confirm.yes", "y", "dismiss(True)", "Yes"),
    _key("confirm.no", "n,escape", "dismiss(False)", "No"),
]


def key_names(binding: Binding) -> list[str]:
    """A binding's keys as they are written in a sentence."""
    names = {"question_mark": "?", "escape": "Esc"}
    return [names.get(key, key if len(key) == 1 else key.title()) for key in binding.key.split(",")]


def key_of(name: str) -> str:
    """The key of an action that works from every pane."""
    binding = next(binding for binding in COMMANDS if binding.id == name)
    return next(key for key in key_names(binding) if len(key) > 1)
