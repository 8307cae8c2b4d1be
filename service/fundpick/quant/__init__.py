"""Series, indicators, recipes, picks, backtests and evidence: pure functions, with no I/O and no clock."""
