"""What the hooks say. None refreshes the index, and each imports only once it knows that it has work."""

import os
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING

import msgspec

from recall.errors import UsageError

if TYPE_CHECKING:
    from recall.agents.access import Access
    from recall.model.results import Entry, MemoryHit, SessionHit

REMINDER = (
    "recall can search the user's past agent sessions and notes: use its search tool, or `recall search WORDS`,"
    " when earlier work is mentioned and before saying that something never happened."
)
_MOST_HITS = 3
_LEAST_SHARE = 0.6  # A hit that nobody asked for must have this share of the subject's terms.
_EXCERPT_WIDTH = 300
_TURN_ENTRIES = 20  # This many entries are searched for the reply to a past question.


class Event(msgspec.Struct, frozen=True):
    """Claude Code's fields, which Codex shares and our plugins imitate."""

    session_id: str | None = None
    cwd: str | None = None
    transcript_path: str | None = None
    source: str | None = None
    prompt: str | None = None


def _open(event: Event) -> "Access":
    from recall.agents.access import open_access, read_config

    return open_access(read_config(os.environ), event.cwd or os.getcwd(), refresh=False)


def _start(event: Event, harness: str) -> Iterator[str]:
    if event.source in ("resume", "compact"):
        return
    yield REMINDER
    from recall.agents.access import DATA_NOTICE
    from recall.agents.pins import Pins

    briefs = [brief.text for brief in Pins(*_open(event)).briefs() if brief.session.session_id != event.session_id]
    if briefs:
        yield "\n\n".join([REMINDER, f"Past sessions pinned to this project. {DATA_NOTICE}", *briefs])


def _reply_to(hit: "SessionHit") -> "Entry | None":
    """The words are often in a past question, and what was decided in the last reply to it."""
    after = list(dropwhile(lambda entry: entry.cite != hit.cite, hit.context or ()))[1:]
    replies = [entry for entry in takewhile(lambda entry: entry.kind != "user", after) if entry.kind == "assistant"]
    return replies[-1] if replies and hit.kind == "user" else None


def _session_lines(hit: "SessionHit") -> str:
    from recall.reports.labels import short_path
    from recall.text.dates import local_time
    from recall.text.terminal import one_line

    label = f"{hit.program or hit.harness}, {local_time(hit.updated_at, '%Y-%m-%d')}, {one_line(hit.name, 60)}"
    what = f"{hit.kind} of {short_path(hit.path, hit)}" if hit.path else hit.kind
    lines = f"- [{hit.cite}] ({label}) {what}: {one_line(hit.excerpt, _EXCERPT_WIDTH)}"
    if hit.fix and hit.fix.changes:
        paths = ", ".join(dict.fromkeys(short_path(change.path, hit) for change in hit.fix.changes))
        lines += f"\n  [{hit.fix.success.cite}] passed after changes to: {one_line(paths, _EXCERPT_WIDTH)}"
    if reply := hit.outcome or _reply_to(hit):
        lines += f"\n  [{reply.cite}] then: {one_line(reply.text, _EXCERPT_WIDTH)}"
    return lines


def _prompt(event: Event, harness: str) -> Iterator[str]:
    from recall.agents.hooks.cues import earlier_work

    if not (query := earlier_work(event.prompt or "")):
        return
    from recall.agents.access import DATA_NOTICE
    from recall.search.query.parse import parse_query
    from recall.text.terminal import one_line

    current = [event.session_id] if event.session_id else []
    recall = _open(event).recall
    found = recall.search(query, current=current, limit=_MOST_HITS, context=_TURN_ENTRIES, lexical_only=True)
    terms = len(parse_query(query))
    guessed = {correction.typed for correction in found.corrections}

    def is_good(hit: "MemoryHit | SessionHit") -> bool:
        return terms - len(guessed.union(hit.missing_terms)) >= _LEAST_SHARE * terms

    memories = [hit for hit in found.memories.results if is_good(hit)]
    lines = [f"- [{hit.id}] memory: {one_line(hit.excerpt, _EXCERPT_WIDTH)}" for hit in memories[:1]]
    lasting = [hit for hit in found.sessions.results if not hit.abandoned and hit.applied is not False]
    lines += [_session_lines(hit) for hit in lasting if is_good(hit)]
    if lines:
        heading = f"recall found earlier work that may be meant; read a cite for more. {DATA_NOTICE}"
        yield "\n".join([heading, *lines[:_MOST_HITS]])


def _compact(event: Event, harness: str) -> Iterator[str]:
    if event.source not in (None, "compact") or not event.session_id:
        return
    from recall.agents.access import DATA_NOTICE
    from recall.agents.hooks.own_brief import own_briefs

    for text in own_briefs(_open(event), harness, event.session_id, event.transcript_path):
        yield f"recall's brief of this session before it was compacted; read a cite for more. {DATA_NOTICE}\n{text}"


_HOOKS = {"start": _start, "prompt": _prompt, "compact": _compact}


def respond(hook: str, harness: str, event: bytes) -> Iterator[str]:
    """Ever better answers, so that a deadline or a failure leaves the caller with the best so far."""
    if hook not in _HOOKS:
        raise UsageError(f"{hook!r} is not one of {', '.join(_HOOKS)}")
    return _HOOKS[hook](msgspec.json.decode(event.strip() or b"{}", type=Event), harness)
