"""The gated procedure: its definition, its gates, and what a step does to the record."""
