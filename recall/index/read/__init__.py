"""Reading one snapshot of the index."""
