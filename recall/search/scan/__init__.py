"""Literal, regular-expression and deep searches, which read text instead of ranking words."""
