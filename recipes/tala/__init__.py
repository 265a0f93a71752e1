"""The recipe of the built-in model `tala`. `python -m recipes.tala` runs it."""
