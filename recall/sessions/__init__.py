"""The session index and the archive."""
