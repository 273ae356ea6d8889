"""Reading what is indexed: pages, outlines, briefs, counts and SQL. Nothing here prints."""
