"""The chat's answers to questions, with no model. Nothing here changes a session, and all of it may block."""

from nwbtui.agents.answers.known import NOT_KNOWN, Answer, Known
from nwbtui.agents.answers.topics import answer

__all__ = ["NOT_KNOWN", "Answer", "Known", "answer"]
