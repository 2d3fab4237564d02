"""Tables of the live incident."""
