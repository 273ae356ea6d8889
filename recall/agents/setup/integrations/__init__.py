"""How recall joins each harness that takes an MCP server or hooks."""
