"""Terms, masking, dates and terminal-safe text."""
