"""Gathers alike incidents into groups without comparing every pair. `grouping.grouped` is the only way in."""
