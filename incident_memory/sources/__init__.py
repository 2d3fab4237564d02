"""One pure reader for each outside format. `registry` says which one a file needs."""
