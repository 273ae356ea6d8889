"""The table of commands. A plain search reads it without importing typer."""

# A command is the function of its name (`list_` for `list`) in this module of `cli.commands`.
COMMANDS = {
    "search": "search",
    "session": "search",
    "memory": "search",
    "ask": "models",
    "sessions": "reading",
    "show": "reading",
    "diff": "diff",
    "blame": "blame",
    "recover": "recover",
    "resume": "reading",
    "handoff": "handoff",
    "name": "journal",
    "digest": "journal",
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
# Earlier releases searched for these words, and so does this one where the command cannot be meant: see `fallback.py`.
# Each has the numbers of arguments that its command takes.
SEARCH_WORDS = {"diff": (1,), "blame": (1,), "recover": (1,), "handoff": (0, 1), "digest": (0,), "name": range(1, 100)}
# These hand what follows `--` to another program.
PASSING_COMMANDS = ("resume",)
SEARCH_COMMANDS = {
    "search": "Search sessions and memories. `recall QUERY` does the same; `-` reads the query from standard input.",
    "session": "Search sessions only.",
    "memory": "Search memories only.",
}
