"""What the stores share: SQLite files, full-text search and versioned documents."""
