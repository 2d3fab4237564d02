"""Settling inferred and missing facts: by a person, or by reading the stored document again."""
