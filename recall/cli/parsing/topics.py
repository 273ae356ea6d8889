"""How `--help` groups the commands, and the examples that it shows."""

GROUPS = {
    "Find": ("search", "session", "memory", "ask", "sessions", "browse"),
    "Read and continue": ("show", "resume", "handoff", "name", "digest", "summarize"),
    "Trace changes to files": ("diff", "blame", "recover"),
    "Keep memories": ("remember", "list", "edit", "forget", "restore", "history"),
    "Connect agents": ("setup", "mcp", "hook", "pin"),
    "Inspect and maintain": ("status", "stats", "sql", "doctor", "config", "index", "purge", "version"),
}
EXAMPLES = {
    "search": 'recall search "connection pool timeout"',
    "ask": 'recall ask "why did we drop the cache?"',
    "sessions": "recall sessions --since 7d",
    "show": "recall show s_0123456789ab:12",
    "resume": "recall resume s_0123456789ab",
    "diff": "recall diff src/app.py",
    "setup": "recall setup claude --dry-run",
    "remember": 'recall remember "Deploys need a rollback plan"',
}
