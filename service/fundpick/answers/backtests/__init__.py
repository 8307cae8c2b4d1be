"""Backtests of the picks, of the paper's naive strategy, and of a caller's own funds."""
