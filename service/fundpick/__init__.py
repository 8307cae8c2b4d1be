"""Finds cheaper Brazilian funds, and ranks equity, cash and multimarket ones."""
