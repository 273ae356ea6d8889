"""What sessions did to files: diffs, blame, recovery, and the fix for an error. Nothing here prints."""
