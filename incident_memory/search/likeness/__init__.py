"""How alike two stored incidents are: the one measure behind "this repeats an earlier one" and the groups."""
