"""Typed answers read from the store. The API and the CLI serve the same ones."""
