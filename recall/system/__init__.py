"""All that differs by operating system: folders, files, locks and processes."""
