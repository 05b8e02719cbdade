"""The MCP server, on standard input and output or at /mcp."""

from nwbtui.server.mcp.server import build, http_app, run_stdio

__all__ = ["build", "http_app", "run_stdio"]
