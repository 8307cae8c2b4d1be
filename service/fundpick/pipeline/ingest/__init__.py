"""Loads the sources' files and a user's own into the store."""
