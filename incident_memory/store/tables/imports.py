"""What importing remembers about its sources."""
