"""Measures of how well scores and portfolios have done."""
