"""Several funds side by side, over the same days."""
