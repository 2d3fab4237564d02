"""The whole store as JSON Lines, and back."""
