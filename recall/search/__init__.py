"""Ranking. Nothing here prints."""
