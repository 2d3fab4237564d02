"""Tables and JSON: the general reader, and one module for each tool whose export needs more."""
