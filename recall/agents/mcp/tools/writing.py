"""The tools that change memories and pins. Each checks its request, and returns the change without making it."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, field

from recall.agents.mcp.tools.base import Arguments, Call, Proposal, Reply, tool
from recall.agents.pins import Pins
from recall.errors import RecallError
from recall.memories.record import Memory
from recall.text.terminal import one_line, printable

_SOURCE = "mcp"
_Id = Annotated[str, Meta(description="The memory's id.")]
_Content = Annotated[str, Meta(description="One short fact, with no secrets.")]


class Remember(Arguments, frozen=True, kw_only=True):
    content: _Content
    is_global: Annotated[bool, Meta(description="For all projects.")] = field(default=False, name="global")


class Edit(Arguments, frozen=True, kw_only=True):
    id: _Id
    content: _Content


class OneMemory(Arguments, frozen=True, kw_only=True):
    id: _Id


class Pin(Arguments, frozen=True, kw_only=True):
    ref: Annotated[str, Meta(description="The session's ref.")]
    remove: Annotated[bool, Meta(description="Unpin it.")] = False


class MemoryReply(Reply, frozen=True, kw_only=True):
    id: str
    project: str | None  # A global memory has none.
    revision: int
    archived: bool


class PinReply(Reply, frozen=True, kw_only=True):
    pinned: list[str]


def _changing(question: str, change: Callable[[], Memory]) -> Proposal[MemoryReply]:
    def make() -> MemoryReply:
        memory = change()
        project = memory.project_key or None
        archived = bool(memory.archived_at)
        return MemoryReply(id=memory.id, project=project, revision=memory.current_revision, archived=archived)

    return Proposal(printable(question), make)


def _check_reach(call: Call, project_key: str) -> None:
    if call.access.confined and not project_key:
        why = "the user has confined recall to this project, and a global memory reaches all"
        raise RecallError("out_of_scope", f"{why}: only they can change it")


def _changeable(call: Call, id: str) -> Memory:
    memory = call.memory(id)
    _check_reach(call, memory.project_key)
    return memory


def remember(call: Call, given: Remember) -> Proposal[MemoryReply]:
    """Save a memory, only when the user asks."""
    memories = call.access.recall.memories
    owner = memories.owner(is_global=given.is_global)
    _check_reach(call, owner.key if owner else "")
    return _changing(
        f"Remember this for {owner.key if owner else 'all projects'}?\n\n{given.content}",
        lambda: memories.remember(given.content, is_global=given.is_global, source=_SOURCE),
    )


def edit(call: Call, given: Edit) -> Proposal[MemoryReply]:
    """Replace a memory's text, only when asked."""
    old = _changeable(call, given.id)
    return _changing(
        f"Change the memory {old.id}?\n\nFrom: {one_line(old.content, 500)}\n\nTo: {given.content}",
        lambda: call.access.recall.memories.edit(old.id, given.content, expected=old),
    )


def forget(call: Call, given: OneMemory) -> Proposal[MemoryReply]:
    """Archive a memory, only when asked."""
    old = _changeable(call, given.id)
    question = f"Forget the memory {old.id}?\n\n{one_line(old.content, 500)}"
    return _changing(question, lambda: call.access.recall.memories.forget(old.id))


def restore(call: Call, given: OneMemory) -> Proposal[MemoryReply]:
    """Bring back a forgotten memory, only when asked."""
    old = _changeable(call, given.id)
    question = f"Restore the memory {old.id}?\n\n{one_line(old.content, 500)}"
    return _changing(question, lambda: call.access.recall.memories.restore(old.id))


def pin(call: Call, given: Pin) -> Proposal[PinReply]:
    """Put a past session's brief into this project's new sessions, only when asked."""
    pins = Pins(*call.access)
    if given.remove:
        ref = pins.pinned_ref(given.ref)
        question = f"Unpin the session {ref}?"
    else:
        session = call.access.recall.brief(given.ref).session
        ref = session.ref
        question = f"Put the brief of {ref} ({one_line(session.name, 80)}) into this project's new sessions?"

    def make() -> PinReply:
        change = pins.remove if given.remove else pins.add
        change(ref)
        return PinReply(pinned=pins.refs())

    return Proposal(question, make)


TOOLS = (tool(remember), tool(edit, destructive=True), tool(forget, destructive=True), tool(restore), tool(pin))
