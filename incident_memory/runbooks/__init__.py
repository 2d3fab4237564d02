"""Runbooks, the outcomes of using them, and how far each can be trusted."""
