"""Embedding and language models, all on this machine."""
