"""A language model as the agents' adviser: it proposes, and code checks. Every function here blocks."""

from nwbtui.agents.adviser.chat import converse
from nwbtui.agents.adviser.extraction import extract, extract_claims

__all__ = ["converse", "extract", "extract_claims"]
