"""What every part speaks of: sessions, entries, kinds, options and results."""
