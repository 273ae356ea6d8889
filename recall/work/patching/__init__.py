"""Makes of recorded changes a patch that Git takes."""
