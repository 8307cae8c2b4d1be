"""Predictions, picks, and portfolios of the picks."""
