"""Which incidents are alike enough to be one failure. `grouping.grouped` is the only way in."""
