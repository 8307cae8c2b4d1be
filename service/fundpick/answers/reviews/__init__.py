"""Reviews of what an investor holds."""
