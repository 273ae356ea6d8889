"""From arguments to a command and its values."""
