"""Backtests on a team's own history, and fitting the weights."""
