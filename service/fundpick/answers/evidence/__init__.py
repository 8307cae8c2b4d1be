"""Whether a recipe's scores and picks have worked."""
