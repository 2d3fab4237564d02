"""From a question to ranked, explained matches."""
