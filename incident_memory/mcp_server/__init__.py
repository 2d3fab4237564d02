"""The MCP server, and the agent that drives the procedure through it."""
