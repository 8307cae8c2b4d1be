"""One file for each recipe. The file is named after its recipe, and holds it as `RECIPE`."""
