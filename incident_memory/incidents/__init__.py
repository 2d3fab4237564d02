"""The incident record: its timeline, causes and action items."""
