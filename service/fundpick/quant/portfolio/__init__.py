"""Choosing funds, and what happens to money that is invested in them."""
