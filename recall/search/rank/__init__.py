"""Scoring what matches."""
