"""What a front needs to draw the chat: its commands, and the words for a draft and for fields."""

from nwbtui.agents.conversation.commands import COMMANDS, Completion, completions
from nwbtui.agents.conversation.recipe import for_recipe
from nwbtui.agents.conversation.replies import IDENTITY, draft, labels
from nwbtui.core.front import Front
from nwbtui.core.public_json import Dataset
from nwbtui.core.session import Session
from nwbtui.metadata.chat_answers import is_question

__all__ = [
    "COMMANDS",
    "IDENTITY",
    "Completion",
    "answer_unopened",
    "completions",
    "draft",
    "for_recipe",
    "is_question",
    "labels",
]


def answer_unopened(dataset: Dataset, output_dir: str, question: str, front: Front) -> str:
    """For a recording that has no session, and so no chat in the store. It starts nothing."""
    # The app imports this module before its first paint.
    from nwbtui.agents.answers import NOT_KNOWN, Known, answer

    blank = Session(id="", dataset=dataset, output_dir=output_dir, name="")
    return answer(question, Known(blank, front)).text or NOT_KNOWN
