"""What a session's file does not say about itself, but others in its folder do."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from msgspec import Struct

from recall.harnesses.claude.lines import LINE, Line, is_legacy
from recall.harnesses.claude.state import Fork, Reply
from recall.harnesses.claude.tree import Tree
from recall.harnesses.kit.conversation import sane_cost
from recall.harnesses.kit.folders import names_in, optional_stamp, spelt_out
from recall.harnesses.kit.records import RecordReader
from recall.harnesses.kit.times import from_iso


class Sibling(Struct):
    id: str
    titles: dict[str, str] = {}  # by the uuid of the record that they describe
    replies: dict[str, int] = {}  # 1.0 only: the time of each message id, known copies apart


@lru_cache(maxsize=2048)
def _summarise(path: str, stamp: str) -> Sibling:
    """`stamp` only keys the cache, without which a folder of n sessions would be read n times over."""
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


def siblings_of(path: str) -> Iterator[Sibling]:
    folder, own_name = os.path.split(path)
    for name in names_in(folder):
        if name.endswith(".jsonl") and name != own_name and not name.startswith("agent-"):
            with suppress(OSError):
                yield _summarise(f"{folder}/{name}", optional_stamp(f"{folder}/{name}"))


def last_shared_reply(times: dict[str, int], siblings: Sequence[Sibling]) -> tuple[str, str] | None:
    """The last of these message ids that another session had first, and that session: a print-mode resume in 1.0."""
    related = [sibling for sibling in siblings if not sibling.replies.keys().isdisjoint(times)]
    for reply in reversed(times):
        holders = [(at, other.id) for other in related if 0 < (at := other.replies.get(reply, 0)) < times[reply]]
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
