"""Shelves: named lists of funds, such as those that a platform offers."""
