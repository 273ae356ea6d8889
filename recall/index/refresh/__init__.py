"""Bringing the index in line with transcripts and the archive."""
