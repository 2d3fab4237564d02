"""Postmortems and runbooks written as Markdown, plain text or HTML."""
