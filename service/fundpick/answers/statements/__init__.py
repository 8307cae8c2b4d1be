"""Turns a statement into holdings, and accounts for every other row that holds money."""
