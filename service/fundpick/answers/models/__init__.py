"""The model registry: versions, their cards, and the promotion log."""
