"""Pure readers and signature checks for what is pushed to us."""
