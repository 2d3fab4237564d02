"""Triage: evidence, findings by angle, and the one-pager."""
