"""The recipes, and how a model is labelled, fitted, explained and checked."""
