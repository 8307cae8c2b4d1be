"""The steps that bring the store up to date, and their schedule."""
