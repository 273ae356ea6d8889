"""What a refresh does about purged and excluded sessions: keep them out, and leave no trace of the purged."""
