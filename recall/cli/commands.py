"""The table of commands, and the flags that all of them share. A plain search reads it without importing typer."""

# Command name: the module in this package whose function of that name runs it (`list` is `list_`).
COMMANDS = {
    "search": "search_commands",
    "session": "search_commands",
    "memory": "search_commands",
    "ask": "model_commands",
    "sessions": "read_commands",
    "show": "read_commands",
    "resume": "read_commands",
    "browse": "browse_command",
    "remember": "memory_commands",
    "edit": "memory_commands",
    "forget": "memory_commands",
    "restore": "memory_commands",
    "history": "memory_commands",
    "list": "memory_commands",
    "stats": "report_commands",
    "sql": "report_commands",
    "summarize": "model_commands",
    "index": "index_commands",
    "purge": "index_commands",
    "status": "upkeep_commands",
    "doctor": "upkeep_commands",
    "config": "upkeep_commands",
    "version": "upkeep_commands",
    "mcp": "agent_commands",
    "setup": "agent_commands",
    "hook": "agent_commands",
    "pin": "agent_commands",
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
