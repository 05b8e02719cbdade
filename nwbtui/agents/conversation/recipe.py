"""What the chat hands on to the study's recipe. The app opens its recipe screen for these lines."""

from nwbtui.agents.conversation.commands import read_command
from nwbtui.core.session import Session
from nwbtui.core.text import command_line
from nwbtui.metadata.chat_answers import is_question
from nwbtui.metadata.values.places import stated_places
from nwbtui.metadata.wiring import names_in


def for_recipe(text: str, has_session: bool = True) -> list[str] | None:
    """The statements to take there, or None for any other line. A probe's area is for its session, if it has one."""
    if found := read_command(text):
        return [found[1].strip()] * bool(found[1].strip()) if found[0].name == "recipe" else None
    if is_question(text) or text.startswith("/"):
        return None
    return [text] if names_in(text) or (not has_session and stated_places(text)[0]) else None


def offer(session: Session) -> str:
    if session.plan.recipe_path or not any(not each.included for each in session.offers):
        return ""
    return (
        'Type "recipe", and I will look for the lines that put such files on one clock, for the whole study.'
    )


def how_to_learn(session: Session, said: str) -> str:
    """For a chat that has no screen for it."""
    words = ["recipe", session.folder or session.dataset.dataset_path, *(["--say", said] if said else [])]
    lead = "The names of lines are kept in the study's recipe. " if said else ""
    command = command_line("nwbtui", *words)
    return f"{lead}Run {command} to see the proposals with their evidence, and add --save FILE to keep them."
