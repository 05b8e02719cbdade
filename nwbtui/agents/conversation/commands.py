"""The chat's commands. The help and the completion are made from this table."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from nwbtui.core.public_json import FIELDS
from nwbtui.metadata.chat_answers import is_question


class Command(NamedTuple):
    """`spoken` is a pattern for the same thing in plain words; its group, if it has one, is the argument."""

    name: str
    argument: str
    meaning: str
    spoken: str = ""
    options: tuple[str, ...] = ()

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".strip()


_STATUS = r"status|what (?:else )?do you (?:know|have)"
_SAME = r"(?:(?:it|that|he|she|everything)(?:'s| is| was) )?(?:the )?same(?: (?:\w+ )?as (.+))?"
_WHY = r"(why\b.*|how do you know\b.*|where (?:did|does|is) .*(?:from|get\b.*)|says who)"
COMMANDS = (
    Command("help", "", "List these commands", r"help|\?"),
    Command("status", "", "Show what is known and missing", _STATUS),
    Command("set", "FIELD VALUE", "Set any field", options=FIELDS),
    Command("clear", "FIELD", "Leave a field empty", options=FIELDS),
    Command("why", "[FIELD]", "Show where a value came from", _WHY, FIELDS),
    Command("undo", "", "Take back your last change", r"undo(?: that| it)?|take that back"),
    Command("skip", "", "Leave the question for later"),
    Command("same", "[WHICH]", "Use an earlier session's facts", _SAME, ("yesterday", "last time")),
    Command(
        "timezone",
        "[ZONE]",
        "Show or set the time zone",
        r"(?:the )?time ?zone(?: is| was| ?[:=])?(?: (.+))?",
    ),
    Command("include", "[NAME]", "Add a table or sorting nearby", r"include(?: (\S+))?"),
    Command(
        "recipe", "[WORDS]", "Learn the study's recipe", r"(?:(?:make|learn|propose|show) (?:a|the) )?recipe"
    ),
    Command("retry", "", "Start the conversion again", r"retry|try again"),
    Command("cancel", "", "Stop the conversion", r"cancel|stop"),
    Command("overwrite", "", "Replace the existing NWB file", r"overwrite"),
    Command("output", "[FOLDER]", "Show or set the output folder", r"output ([\"'~./\\].*|\w:.*|\S+)"),
    Command("model", "[PROVIDER]", "Show, choose or stop the model", options=("anthropic", "openai", "off")),
    Command("accept", "", "Apply the model's draft", r"accept(?: it| that| the draft)?"),
    Command("reject", "", "Drop the model's draft", r"reject(?: it| that| the draft)?"),
    Command("lookup", "NAME", "Find a species or area online"),
    Command("paper", "DOI", "Add a paper (DOI or PubMed id)"),
)
_BY_NAME = {command.name: command for command in COMMANDS}
_LEAST_LETTERS = 3
# "Overwrite?" and "same as yesterday?" ask, and must do nothing.
_FOR_QUESTIONS = ("help", "status", "why")


def read_command(text: str) -> tuple[Command, str] | None:
    """The command that a line gives, with a slash or in plain words, and its argument."""
    if slashed := re.fullmatch(r"(?s)/(\w+)(?:\s+(.*))?", text):
        command = _BY_NAME.get(slashed[1].casefold())
        return (command, slashed[2] or "") if command else None
    words = text.replace("\u2019", "'").rstrip(".!? ") or text
    for command in map(_BY_NAME.__getitem__, _FOR_QUESTIONS) if is_question(text) else COMMANDS:
        if command.spoken and (found := re.fullmatch(command.spoken, words, re.IGNORECASE)):
            return command, found[found.lastindex] if found.lastindex else ""
    return None


def unknown_command(text: str) -> str | None:
    """What to say to a line that looks like a command and is none. A path is not one."""
    if not (slashed := re.match(r"/(\w*)(?:\s|$)", text)):
        return None
    near = "".join(
        f" Did you mean /{name}?" for name in get_close_matches(slashed[1].casefold(), _BY_NAME, 1)
    )
    return f"There is no command /{slashed[1]}.{near} /help lists them."


def help_text() -> str:
    lead = (
        'Answer in plain words ("female, 8 weeks"), correct me ("no, a rat"), name a field ("area: CA1"), '
        'or ask ("is it ready for DANDI?").'
    )
    return "\n".join([lead, *(f"{command.usage:<19}{command.meaning}" for command in COMMANDS)])


class Completion(NamedTuple):
    """`line` is the whole input once `word` has been taken."""

    line: str
    word: str
    meaning: str = ""


def completions(text: str) -> list[Completion]:
    lower = text.casefold()
    if not lower.startswith("/"):
        fields = FIELDS if len(lower) >= _LEAST_LETTERS else ()
        return [Completion(f"{field}: ", field) for field in fields if field.startswith(lower)]
    name, space, rest = lower[1:].partition(" ")
    if not space:
        return [
            Completion(f"/{each.name}{' ' if each.argument else ''}", each.usage, each.meaning)
            for each in COMMANDS
            if each.name.startswith(name)
        ]
    options = _BY_NAME[name].options if name in _BY_NAME else ()
    found = [each for each in options if each.startswith(rest)] or [
        each for each in options if f"_{rest}" in each
    ]
    return [Completion(f"/{name} {each} ", each) for each in found]
