"""Postmortem drafts."""
