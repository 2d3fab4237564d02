"""The inverted index and its vectors, kept in step with the store. Only `search` may import it."""
