"""The flags of a search and of the session filters: one table for the quick parser, typer and the reference."""

from typing import NamedTuple

from recall.model.options import flag_name


class Flag(NamedTuple):
    field: str
    value: str  # its placeholder; empty for a switch
    help: str
    repeatable: bool = False
    short: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.short,) if self.short else (flag_name(self.field),)


FILTER_FLAGS = (
    Flag("all_projects", "", "Cover every project, not only the current one."),
    Flag("project", "PATH|KEY|NAME", "Cover this project."),
    Flag("path", "DIR", "Only sessions that ran in this folder or below."),
    Flag("harness", "LIST", "Only these harnesses, comma-separated.", repeatable=True),
    Flag("since", "WHEN", "Only sessions active since: 2026-08-03, RFC 3339, 36h, 7d, 2w, '3 days ago', yesterday."),
    Flag("before", "WHEN", "Only sessions active up to then, that day included."),
    Flag("model", "TEXT", "Only sessions with a model whose name holds this."),
    Flag("branch", "NAME", "Only sessions on this Git branch."),
    Flag("file", "PATH", "Only sessions that read or changed this file, or a file in this folder."),
    Flag("within", "REF", "Only this session and its subagents. Repeatable.", repeatable=True),
    Flag("exclude", "REF", "Leave out this session and its subagents. Repeatable.", repeatable=True),
    Flag("no_subagents", "", "Leave out subagents."),
)

SEARCH_FLAGS = (
    Flag("sessions_only", "", "Search sessions only.", short="-s"),
    Flag("memories_only", "", "Search memories only.", short="-m"),
    Flag("limit", "N", "Hits for each source, 1 to 100. Default: 5."),
    Flag("offset", "N", "Skip this many hits."),
    Flag("match", "MODE", "smart (default); words: every word, uncorrected; literal: a substring; regex."),
    Flag("alternatives", "QUERY", "Also match this query. Repeatable.", repeatable=True),
    *FILTER_FLAGS,
    Flag("role", "LIST", "Only text by user or assistant.", repeatable=True),
    Flag("kind", "LIST", "Only these kinds: title, user, assistant, summary, command, file, error…", repeatable=True),
    Flag("include_current", "", "Include the calling agent's own session."),
    Flag("fallback", "", "Widen to all projects when the result is weak."),
    Flag("group", "BY", "One hit for each session (default) or message."),
    Flag("sort", "BY", "relevance (default) or newest."),
    Flag("context", "N", "Show N entries before and after each hit."),
    Flag("deep", "", "Also read tool output, reasoning and patches from the transcripts, newest first."),
    Flag("deep_seconds", "N", "Time budget of --deep. Default: 10."),
    Flag("cursor", "CURSOR", "Continue a --deep search."),
    Flag("is_global", "", "Only global memories."),
    Flag("include_archived", "", "Include forgotten memories."),
    Flag("lexical_only", "", "Use no embeddings."),
    Flag("semantic", "", "Use embeddings even when the words match well."),
    Flag("semantic_threshold", "0..1", "Similarity that admits a hit with no matching word."),
    Flag("explain", "", "Show each channel's share of the score."),
    Flag("no_refresh", "", "Search the index as it is."),
    Flag("json", "", "Print one JSON object."),
)
