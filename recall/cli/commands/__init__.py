"""The commands. Each function's docstring is its help."""
