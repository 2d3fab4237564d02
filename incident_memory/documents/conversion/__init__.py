"""Rewrites each format of document as Markdown, so that one reader serves all. None reads a file or the network."""
