"""The hash chain."""
