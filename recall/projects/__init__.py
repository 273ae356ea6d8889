"""Which project a folder is, and which one a user means."""
