"""The hash chain of each incident: appending, verifying and carrying it between stores."""
