"""The session index. `refresh` writes it and `read` reads it."""
