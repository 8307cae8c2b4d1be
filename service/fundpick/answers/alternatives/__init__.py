"""Cheaper twins of a fund, and their record."""
