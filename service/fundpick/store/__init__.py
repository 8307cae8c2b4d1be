"""Postgres and the model files."""
