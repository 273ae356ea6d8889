"""What a session's file does not say about itself, but others in its folder do."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from msgspec import Struct

from recall.harnesses.claude.lines import LINE, Line, is_legacy
from recall.harnesses.claude.state import Fork, Reply
from recall.harnesses.claude.tree import Tree
from recall.harnesses.kit.folders import names_in, optional_stamp, spelt_out
from recall.harnesses.kit.records import RecordReader, sane_cost
from recall.harnesses.kit.times import from_iso
from recall.model.sources import Source

_TRUSTED_SECONDS = 10  # A server may read a session after another process has done the scan.


class Sibling(Struct):
    id: str
    titles: dict[str, str] = {}  # by the uuid of the record that they describe
    replies: dict[str, int] = {}  # 1.0 only: the time of each message id, known copies apart

    @property
    def name(self) -> str:
        return f"{self.id}.jsonl"


@lru_cache(maxsize=20_000)
def _summarise(path: str, stamp: str) -> Sibling:
    """`stamp` only keys the cache."""
    sibling = Sibling(spelt_out(os.path.basename(path).removesuffix(".jsonl")))
    own = False
    for line in RecordReader().lines(path, LINE):
        if line.version and not is_legacy(line.version):
            break
        if line.type == "summary":
            sibling.titles[line.leaf_uuid] = line.summary
        elif line.type == "user":
            own = own or line.session_id == sibling.id
        elif own and line.message and line.message.id and line.version < "2":
            sibling.replies.setdefault(line.message.id, from_iso(line.timestamp))
    return sibling


def _sibling_at(path: str) -> Sibling | None:
    name = os.path.basename(path)
    if name.endswith(".jsonl") and not name.startswith("agent-"):
        with suppress(OSError):
            return _summarise(path, optional_stamp(path))
    return None


@lru_cache(maxsize=256)
def _by_mention(folder: str, period: float) -> dict[str, list[Sibling]]:
    """The sessions of a folder, under each uuid and message id that they mention. `period` only keys the cache."""
    found: dict[str, list[Sibling]] = {}
    for sibling in filter(None, (_sibling_at(f"{folder}/{name}") for name in names_in(folder))):
        for mention in (*sibling.titles, *sibling.replies):
            found.setdefault(mention, []).append(sibling)
    return found


def forget_folders() -> None:
    """A scan calls it, so that what is read afterwards is no older than that."""
    _by_mention.cache_clear()


def siblings_mentioning(path: str, ids: Iterable[str]) -> list[Sibling]:
    """In the order of their files' names. The folder is looked through once, and not for each of its sessions."""
    known = _by_mention(os.path.dirname(path), time.monotonic() // _TRUSTED_SECONDS)
    found = {sibling.name: sibling for id in ids for sibling in known.get(id, ())}
    found.pop(spelt_out(os.path.basename(path)), None)
    return [found[name] for name in sorted(found)]


def mentioned_by(changed: Sequence[Source], sessions: Sequence[Source]) -> Iterator[Source]:
    """Those of the sessions that a changed file in the same folder mentions. A file of 2.1 or later mentions none."""
    mentions: dict[str, set[str]] = {os.path.dirname(session.paths[0]): set() for session in sessions}
    for path in (source.paths[0] for source in changed):
        if (folder := os.path.dirname(path)) in mentions and (sibling := _sibling_at(path)):
            mentions[folder].update(sibling.titles, sibling.replies)
    for session in sessions:
        path = session.paths[0]
        if (ids := mentions[os.path.dirname(path)]) and not ids.isdisjoint(_ids_in(path, optional_stamp(path))):
            yield session


def last_shared_reply(times: dict[str, int], siblings: Sequence[Sibling]) -> tuple[str, str] | None:
    """The last of these message ids that another session had first, and that session: a print-mode resume in 1.0."""
    for reply in reversed(times):
        holders = [(at, other.id) for other in siblings if 0 < (at := other.replies.get(reply, 0)) < times[reply]]
        if holders:
            return reply, min(holders)[1]
    return None


@lru_cache(maxsize=8)
def _ids_in(path: str, stamp: str) -> frozenset[str]:
    ids = set()
    with suppress(OSError, ValueError):
        for line in RecordReader().lines(path, LINE):
            ids.add(line.uuid)
            ids.add(line.message.id if line.message else "")
    return frozenset(ids - {""})


def replayed_part(parent_path: str, tree: Tree, replies: dict[str, Reply], entries: int) -> Fork:
    """How much of a subagent's transcript, which has so many `entries`, only repeats its parent's."""
    known = _ids_in(parent_path, optional_stamp(parent_path))
    replayed = Fork()
    for number, (name, reply) in enumerate(replies.items(), 1):
        if name in known:
            replayed = Fork(entries=reply.entries, replies=number)
    first_own = next((start for uuid, (_, start) in tree.nodes.items() if uuid not in known), entries)
    replayed.entries = max(replayed.entries, first_own)
    return replayed


def costs_by_model(state: Line) -> dict[str, float]:
    """A `cost-state` record's total, split by model where its figures add up."""
    total = sane_cost(state.total_cost) or 0
    costs = {model: sane_cost(usage.dollars) or 0 for model, usage in (state.model_usage or {}).items()}
    return costs if abs(sum(costs.values()) - total) < 1e-7 else {"": total}


def _costs_at(path: str, moment: int) -> dict[str, float]:
    """The running total that a session had written by then. Such records have no time of their own."""
    costs = {}
    with suppress(OSError, ValueError):
        for line in RecordReader().lines(path, LINE):
            if line.type == "cost-state":
                costs = costs_by_model(line)
            elif line.type in ("user", "assistant") and from_iso(line.timestamp) > moment:
                break
    return costs


def without_inherited(costs: dict[str, float], parent_path: str, forked_at: int) -> dict[str, float]:
    """A fork's costs, less what its parent had spent by then."""
    inherited = _costs_at(parent_path, forked_at)
    if inherited.keys() <= costs.keys():
        return {model: cost - inherited.get(model, 0) for model, cost in costs.items()}
    return {"": sum(costs.values()) - sum(inherited.values())}
