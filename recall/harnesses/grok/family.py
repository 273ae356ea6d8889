"""Subagents: a child's files do not name its parent, and a parent's usage includes its children's."""

import os
from collections.abc import Iterator
from contextlib import suppress

from recall.harnesses.grok.lines import LINE, Ledger, Summary, Tokens, Update
from recall.harnesses.kit.folders import names_in, spelt_out
from recall.harnesses.kit.records import RecordReader, read_optional, string
from recall.harnesses.kit.times import from_iso

_DAY = 86_400_000


def _updates(folder: str | None) -> Iterator[tuple[Update, float]]:
    with suppress(OSError):
        for line in RecordReader().lines(f"{folder}/updates.jsonl", LINE) if folder else ():
            params = line.params or line
            if params.update:
                yield params.update, params.meta.agent_timestamp_ms if params.meta else 0


def key_prefix(session_id: str) -> str:
    return f"{spelt_out(session_id)}/"


def _may_have_spawned(folder: str, moment: int) -> bool:
    summary = read_optional(f"{folder}/summary.json", Summary)
    if summary is None or not moment:
        return True
    return from_iso(summary.created_at) <= moment <= (from_iso(summary.updated_at) or moment) + _DAY


def find_parent(root: str, child: str, created: int) -> tuple[str, str]:
    """The parent's id, and the key prefix of the session that tells. Both are empty while none does."""
    folders = [f"{root}/{group}/{name}" for group in names_in(root) for name in names_in(f"{root}/{group}")]
    for folder in folders:
        if os.path.exists(meta := f"{folder}/subagents/{child}/meta.json"):
            name = os.path.basename(folder)
            return string(read_optional(meta), "parent_session_id") or spelt_out(name), key_prefix(name)
    for folder in folders:
        if _may_have_spawned(folder, created):
            for update, _ in _updates(folder):
                if update.kind == "subagent_spawned" and update.child_session_id == child:
                    name = os.path.basename(folder)
                    return update.parent_session_id or spelt_out(name), key_prefix(name)
    return "", ""


def _folder_of(root: str, session_id: str) -> str | None:
    if "/" in session_id or session_id in ("", ".", ".."):
        return None
    folders = (f"{root}/{group}/{session_id}" for group in names_in(root))
    return next((folder for folder in folders if os.path.exists(f"{folder}/updates.jsonl")), None)


def turns_of(root: str, session_id: str, since: float = 0, until: float = 0) -> list[Tokens]:
    timed = _updates(_folder_of(root, session_id))
    updates = (update for update, at in timed if not at or since <= at <= (until or at))
    return [update.usage for update in updates if update.kind == "turn_completed" and update.usage]


def total_ticks(root: str, session_id: str) -> int:
    folder = _folder_of(root, session_id)
    if folder and (ledger := read_optional(f"{folder}/usage.json", Ledger)):
        return ledger.session.cost_usd_ticks or 0
    return sum(turn.cost_usd_ticks or 0 for turn in turns_of(root, session_id))
