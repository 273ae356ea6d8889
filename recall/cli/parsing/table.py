"""The table of commands, and the flags that all of them share. A plain search reads it without importing typer."""

# Command name: the module in `cli.commands` whose function of that name runs it (`list` is `list_`).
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

# Flag: the configuration key that it overrides, its placeholder and its help.
SETTING_FLAGS = {
    "--index": ("index", "FILE", "Session index to use."),
    "--memory-directory": ("memory_directory", "DIR", "Memory folder to use."),
    "--memory-index": ("memory_index", "FILE", "Memory index to use."),
    "--embedding-url": ("embedding.url", "URL", "Ollama's address, on loopback."),
    "--embedding-model": ("embedding.model", "NAME", "Ollama's embedding model."),
}
