"""Recurrence and the review: what repeats, what it costs, and what was promised about it."""
