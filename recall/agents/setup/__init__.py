"""`recall setup`: editing other programs' configuration."""
