"""Every key of the app, under an id. The footer, the help and the command palette are made from these.

A letter is typed into the chat while its input has focus, or the list is on a recording with a question open,
so each action also has a key that is not.
"""

from textual.binding import Binding, BindingType

from nwbtui.tui.keymap import key_for


def _key(name: str, keys: str, action: str, label: str, meaning: str = "", show: bool = False) -> Binding:
    return Binding(keys, action, label, show=show, tooltip=meaning, id=name)


PANES = {
    "recordings": _key(
        "pane.recordings", "f2,escape", "open('recordings')", "Recordings", "Choose a recording"
    ),
    "chat": _key("pane.chat", "f3", "open('chat')", "Chat", "Answer questions and give metadata"),
    "metadata": _key("pane.metadata", "f4", "open('metadata')", "Metadata", "See and edit each value"),
    "validation": _key(
        "pane.validation", "f5", "open('validation')", "Validation", "See and fix what the checks found"
    ),
    "receipt": _key("pane.receipt", "f6", "open('receipt')", "Receipt", "See what became of each file"),
    "history": _key("pane.history", "f7", "open('history')", "History", "See each step that was taken"),
}
MOVES = [
    _key("pane.next", "tab", "step(1)", "Next pane", "Go to the next pane", show=True),
    _key("pane.previous", "shift+tab", "step(-1)", "Previous pane", "Go to the previous pane"),
]
ACTIONS = [
    _key(
        "convert",
        "c,ctrl+s",
        "converting('convert')",
        "Convert",
        "Convert this recording, or try again",
        show=True,
    ),
    _key("cancel", "x,f8", "converting('cancel')", "Cancel", "Stop converting this recording", show=True),
    _key("queue", "B,f12", "converting('show_queue')", "Queue", "Show the queue of marked recordings"),
    _key("rescan", "r,ctrl+r", "rescan", "Rescan", "Look through the folder again"),
    _key(
        "watch", "W,f10", "converting('watch')", "Watch", "Start or stop converting recordings as they finish"
    ),
    _key("inbox", "i,ctrl+n", "inbox", "Inbox", "List questions, incidents, messages and tasks"),
    _key("problems", "p,f9", "problems", "Problems", "List all that could not be read"),
    _key("look", "v,ctrl+o", "look", "Look", "See the contents, traces, noise and probe map"),
    _key("report", "o,ctrl+g", "report", "Report", "Write an HTML report on the NWB file"),
    _key("library", "l,ctrl+l", "library", "Library", "Search and edit the lab's subjects and rigs"),
    _key("settings", "S,ctrl+y", "settings", "Settings", "Set the output folder, time zone, lab and model"),
    _key("theme", "t,ctrl+t", "app.next_theme", "Theme", "Go to the next theme"),
    _key("help", "question_mark,f1", "help", "Help", "Show the keys and what the states mean", show=True),
    _key("quit", "q,ctrl+q", "app.quit", "Quit", "Leave; running conversions carry on", show=True),
]
MARKS = [
    _key(
        "recordings.mark",
        "space",
        "screen.converting('mark')",
        "Mark",
        "Mark this recording, to convert several",
    ),
    _key("recordings.all", "a", "screen.converting('mark_all')", "Mark all", "Mark all recordings, or none"),
]
BACK = _key("study", "escape", "open('study')", "Study", "Go back to the study's list of sessions", show=True)
STUDY_ACTIONS = [
    _key("study.filter", "slash", "screen.study('filter')", "Filter", "Show only the sessions that fit"),
    _key(
        "study.convert_all",
        "C",
        "screen.study('convert_all')",
        "Convert all",
        "Convert every session that needs it, after a dry run",
    ),
    _key("recipe", "e", "screen.study('recipe')", "Recipe", "Learn the study's recipe, or change it"),
    _key("pack", "P", "screen.study('pack')", "Pack", "Prove that the original can be given back"),
    _key("upload", "U", "screen.study('upload')", "Upload", "Send NWB files to DANDI"),
]
STUDY_MOVES = [
    _key("study.open", "enter", "screen.study('open')", "Open", "Open this session, or fold this subject"),
    _key("study.fold", "left", "screen.study('fold')", "Fold", "Hide this subject's sessions"),
    _key("study.unfold", "right", "screen.study('unfold')", "Unfold", "Show this subject's sessions"),
    _key("study.clear", "escape", "screen.study('clear')", "Clear", "Clear the filter"),
]
# The study's footer, by id.
STUDY_FOOTER = ("convert", "study.convert_all", "recipe", "pack", "upload", "help", "quit", "watch", "inbox")
QUEUE_ACTIONS = [
    _key("queue.start", "enter", "start", "Start", "Start what the dry run lists"),
    _key("queue.remove", "x,delete", "take_off", "Take off", "Take this recording off the queue"),
    _key("queue.close", "escape,q", "dismiss", "Close", "Go back; the queue carries on"),
]
REVIEW = [
    _key("validation.open", "enter", "screen.review('fix')", "Fix", "Fix this issue", show=True),
    _key("validation.next", "n", "screen.issues('next')", "Next issue", "Go to the next issue"),
    _key("validation.previous", "N,b", "screen.issues('previous')", "Previous issue", "Go back one issue"),
    _key("validation.filter", "f", "screen.issues('filter')", "Filter", "Show one severity, or the fixable"),
    _key("validation.search", "slash", "screen.issues('search')", "Search", "Search the issues"),
    _key("validation.read", "d", "screen.issues('read')", "Details", "Read all about this issue"),
    _key("validation.ask", "a", "screen.review('ask')", "Ask", "Ask the chat about this issue"),
    _key("validation.waive", "w", "screen.review('waive')", "Waive", "Let this issue stand, with a reason"),
    _key("validation.safe", "s", "screen.review('safe')", "Safe fixes", "Apply all safe fixes"),
    _key("validation.many", "m", "screen.review('many')", "Fix many", "Send this fix to many files"),
    _key(
        "validation.electrodes", "e", "screen.review('electrodes')", "Electrodes", "Set electrode locations"
    ),
    _key("validation.undo", "u", "screen.review('undo')", "Undo", "Take back the last fix"),
    _key("validation.history", "h", "screen.review('history')", "Fix history", "List this file's fixes"),
    _key("validation.reload", "R", "screen.review('reload')", "Reload", "Read and validate the file again"),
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
# Textual's own is hidden, which would leave the chat's footer with no way out.
QUIT = Binding("ctrl+q", "app.quit", "Quit", priority=True)
COMMANDS = [*ACTIONS, *MARKS, BACK, *STUDY_ACTIONS, *PANES.values(), *MOVES, *REVIEW]

MAIN: list[BindingType] = [BACK, *MOVES, *PANES.values(), *ACTIONS]
STEPS = [_key("table.up", "up,k", "move(-1)", "Up"), _key("table.down", "down,j", "move(1)", "Down")]
TABLE: list[BindingType] = [
    *STEPS,
    _key("table.page_up", "pageup", "page(-1)", "Page up"),
    _key("table.page_down", "pagedown", "page(1)", "Page down"),
    _key("table.first", "home", "first", "First"),
    _key("table.last", "end", "last", "Last"),
]
BROWSER: list[BindingType] = [
    _key("recordings.convert", "enter", "screen.converting('convert')", "Convert"),
    *MARKS,
]
STUDY: list[BindingType] = [*STUDY_MOVES, *STUDY_ACTIONS, *MARKS]
QUEUE: list[BindingType] = [*QUEUE_ACTIONS]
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
    *REVIEW,
    _key("validation.up", "up,k", "move(-1)", "Up"),
    _key("validation.down", "down,j", "move(1)", "Down"),
    _key("validation.fold", "left", "fold", "Fold"),
    _key("validation.unfold", "right", "unfold", "Unfold"),
    _key("validation.turn", "space", "turn", "Fold or unfold"),
]
SEARCH: list[BindingType] = [_key("search.close", "escape", "clear", "Stop searching")]
ELECTRODES: list[BindingType] = [
    _key("form.close", "escape", "dismiss", "Close"),
    _key("form.previous", "up", "choose(-1)", "Previous choice"),
    _key("form.next", "down", "choose(1)", "Next choice"),
]
FORM: list[BindingType] = [*ELECTRODES, _key("form.reload", "ctrl+r", "reload", "Read the file again")]
FILES: list[BindingType] = [
    _key("files.close", "escape", "dismiss", "Close"),
    _key("files.mark", "space", "mark", "Mark"),
    _key("files.all", "a", "mark_all", "Mark all"),
    _key("files.accept", "enter", "accept", "Apply"),
]
INBOX_ACTIONS = [
    _key("inbox.open", "enter", "open", "Open the chat", "Go to the recording's chat"),
    _key("inbox.retry", "r", "act('retry')", "Retry", "Retry an incident, reply, or answer many"),
    _key(
        "inbox.dismiss", "d", "act('dismiss')", "Dismiss", "Dismiss it, mark it read, or complete your task"
    ),
]
INBOX: list[BindingType] = [_key("inbox.close", "escape,q", "dismiss", "Close"), *INBOX_ACTIONS]
READER: list[BindingType] = [_key("reader.close", "escape,enter,q,f1,question_mark", "dismiss", "Close")]
EDITOR: list[BindingType] = [_key("editor.close", "escape", "dismiss", "Close")]
SETTINGS: list[BindingType] = [
    _key("settings.close", "escape", "dismiss", "Close"),
    _key("settings.previous", "up", "app.focus_previous", "Previous setting"),
    _key("settings.next", "down", "app.focus_next", "Next setting"),
]
CONFIRM: list[BindingType] = [
    _key("confirm.yes", "y", "dismiss(True)", "Yes"),
    _key("confirm.no", "n,escape", "dismiss(False)", "No"),
]


def key_names(binding: Binding) -> list[str]:
    """A binding's keys as they are written in a sentence."""
    names = {"question_mark": "?", "escape": "Esc", "slash": "/"}
    return [names.get(key, key if len(key) == 1 else key.title()) for key in key_for(binding).split(",")]


def key_of(name: str) -> str:
    """The key of an action, and where it has several, one that also works in the chat."""
    names = _names_of(name)
    return next((key for key in names if len(key) > 1), names[0])


def first_key(name: str) -> str:
    return _names_of(name)[0]


def hints(*pairs: tuple[str, str]) -> str:
    """Binding ids and their verbs, as a frame shows them: "Esc closes"."""
    return " · ".join(f"{first_key(name)} {verb}" for name, verb in pairs)


def _names_of(name: str) -> list[str]:
    known = [*COMMANDS, *TREE, *FORM, *FILES, *READER, *EDITOR, *CONFIRM, *SEARCH, *INBOX, *QUEUE, *SETTINGS]
    known += STUDY
    return key_names(next(each for each in known if isinstance(each, Binding) and each.id == name))
