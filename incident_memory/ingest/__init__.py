"""Bringing history in and taking it out again."""
