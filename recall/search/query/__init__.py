"""From typed text to the indexed words that may stand for it."""
