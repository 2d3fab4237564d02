"""A language model improves the template's draft, and code decides what of it stands."""
