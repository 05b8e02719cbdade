"""The conversation, conversion and evaluation agents, and the registry that finds them."""
