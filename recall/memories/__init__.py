"""Memory files, and their disposable index."""
