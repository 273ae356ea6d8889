"""The table of commands. A plain search reads it without importing typer."""

# A command is the function of its name (`list_` for `list`) in this module of `cli.commands`.
COMMANDS = {
    "search": "search",
    "session": "search",
    "memory": "search",
    "ask": "models",
    "sessions": "reading",
    "show": "reading",
    "resume": "reading",
    "browse": "browse",
    "remember": "memories",
    "edit": "memories",
    "forget": "memories",
    "restore": "memories",
    "history": "memories",
    "list": "memories",
    "stats": "reports",
    "sql": "reports",
    "summarize": "models",
    "index": "index",
    "purge": "index",
    "status": "upkeep",
    "doctor": "upkeep",
    "config": "upkeep",
    "version": "upkeep",
    "mcp": "agents",
    "setup": "agents",
    "hook": "agents",
    "pin": "agents",
}
SEARCH_COMMANDS = {
    "search": "Search sessions and memories. `recall QUERY` does the same; `-` reads the query from standard input.",
    "session": "Search sessions only.",
    "memory": "Search memories only.",
}
