"""Reads the statements of any broker or bank: it finds the tables, understands their columns, and checks totals."""
