"""The flags that several commands share, for the quick parser, typer and the reference alike."""

from recall.model.declarations import Flag
from recall.model.options import FILTERS, FLAGS

FILTER_FLAGS = {field: FLAGS[field] for field in FILTERS}
# The help lists these options first and last, and all others between them.
_FIRST = ("limit", "offset", "match", "alternatives")
_LAST = ("lexical_only", "semantic", "semantic_threshold", "explain")
_BETWEEN = [field for field in FLAGS if field not in _FIRST + _LAST]
SEARCH_FLAGS = {
    "sessions_only": Flag("", "Search sessions only.", "-s"),
    "memories_only": Flag("", "Search memories only.", "-m"),
    **{field: FLAGS[field] for field in (*_FIRST, *_BETWEEN, *_LAST)},
    "no_refresh": Flag("", "Search the index as it is.", "--no-refresh"),
    "json": Flag("", "Print one JSON object.", "--json"),
}
DIFF_FLAGS = {
    "file": Flag("GLOB", "Only changes to this file, in this folder, or to files that match.", "--file"),
    "stat": Flag("", "Count the lines added and removed, by file.", "--stat"),
    "failed": Flag("", "Add the changes that failed or were refused.", "--failed"),
    "all": Flag("", "Every change, with --json too.", "--all"),
    "limit": Flag("N", "Changes to show. Default: all, or 50 with --json.", "--limit"),
    "offset": Flag("N", "Skip this many.", "--offset"),
    "no_refresh": Flag("", "Read the index as it is.", "--no-refresh"),
    "json": SEARCH_FLAGS["json"],
}
# Each of these overrides the configuration key that it is listed under.
SETTING_FLAGS = {
    "index": Flag("FILE", "Session index to use.", "--index", only="sessions"),
    "memory_directory": Flag("DIR", "Memory folder to use.", "--memory-directory", only="memories"),
    "memory_index": Flag("FILE", "Memory index to use.", "--memory-index", only="memories"),
    "embedding.url": Flag("URL", "Ollama's address, on loopback.", "--embedding-url"),
    "embedding.model": Flag("NAME", "Ollama's embedding model.", "--embedding-model"),
}
