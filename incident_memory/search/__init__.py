"""Recall: which stored incidents and runbooks match a text, how well, and why."""
