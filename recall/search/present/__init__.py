"""From ranked sessions to hits, excerpts and advice."""
