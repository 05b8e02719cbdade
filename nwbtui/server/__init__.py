"""REST and MCP: thin layers over the sessions that the app uses."""
