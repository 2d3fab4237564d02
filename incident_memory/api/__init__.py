"""The HTTP API under /api/v1: parse, call `memory`, render."""
