"""Plain typed values that every floor shares."""
