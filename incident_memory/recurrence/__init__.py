"""What "the same failure" means: the stored groups, and how often one has happened."""
