"""The embedding model, and the vectors that it leaves in the store."""
