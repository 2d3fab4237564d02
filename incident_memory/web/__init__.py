"""The pages: parse a form, call `memory`, render a template."""
