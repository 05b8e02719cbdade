"""What is said and done in a session, as the store records it."""

from typing import Literal

from nwbtui.core.public_json import Shape

AgentName = Literal["conversation", "conversion", "evaluation"]


class ChatMessage(Shape):
    """`asks` marks one that puts a question to the user."""

    number: int
    speaker: Literal["user"] | AgentName
    text: str
    asks: bool = False


class Tokens(Shape):
    """What language models have read and written for one session."""

    sent: int = 0
    received: int = 0


class Step(Shape):
    """One request that an agent handled."""

    at: str
    agent: AgentName
    action: str
    outcome: str
    seconds: float
