"""What a front needs to draw the chat: its commands, and the words for a draft and for fields."""

from nwbtui.agents.conversation.commands import COMMANDS, Completion, completions
from nwbtui.agents.conversation.replies import IDENTITY, draft, labels

__all__ = ["COMMANDS", "IDENTITY", "Completion", "completions", "draft", "labels"]
