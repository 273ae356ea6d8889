"""What agents use: the MCP server, hooks, the skill and their setup."""
