"""A recording's way through the agents, and the worker process that does the heavy part."""
