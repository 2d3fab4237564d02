"""What stands in front of every face of the server: access control, limits, logs and metrics."""
