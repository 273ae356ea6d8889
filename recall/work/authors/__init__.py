"""Which change wrote each line of a file, judged from hunks alone."""
