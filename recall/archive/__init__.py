"""The canonical files: copies of sessions, tombstones and summaries."""
