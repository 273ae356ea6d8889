"""What recall says when a harness calls a hook."""
