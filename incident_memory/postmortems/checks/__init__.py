"""What code can tell about a draft. Every check is a pure function of the text and the record."""
