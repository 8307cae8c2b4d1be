"""Finds funds by the names that people and platforms write."""
