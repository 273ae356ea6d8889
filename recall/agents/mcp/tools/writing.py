"""The tools that change memories and pins. Each checks its request, and returns the change without making it."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, field

from recall.agents.mcp.tools.base import Arguments, Call, Change, Reply, Tool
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
    project: str | None  # None: global
    revision: int
    archived: bool


class PinReply(Reply, frozen=True, kw_only=True):
    pinned: list[str]


def _changing(question: str, change: Callable[[], Memory]) -> Change:
    def make() -> MemoryReply:
        memory = change()
        project, archived = memory.project_key or None, bool(memory.archived_at)
        return MemoryReply(id=memory.id, project=project, revision=memory.current_revision, archived=archived)

    return Change(printable(question), make)


def _check_reach(call: Call, project_key: str) -> None:
    if call.place.confined and not project_key:
        message = (
            "the user has confined recall to this project, and a global memory reaches all: only they can change it"
        )
        raise RecallError("out_of_scope", message)


def _changeable(call: Call, id: str) -> Memory:
    memory = call.memory(id)
    _check_reach(call, memory.project_key)
    return memory


def _remember(call: Call, given: Remember) -> Change:
    memories = call.place.recall.memories
    owner = memories.owner(is_global=given.is_global)
    _check_reach(call, owner.key if owner else "")
    return _changing(
        f"Remember this for {owner.key if owner else 'all projects'}?\n\n{given.content}",
        lambda: memories.remember(given.content, is_global=given.is_global, source=_SOURCE),
    )


def _edit(call: Call, given: Edit) -> Change:
    old = _changeable(call, given.id)
    return _changing(
        f"Change the memory {old.id}?\n\nFrom: {one_line(old.content, 500)}\n\nTo: {given.content}",
        lambda: call.place.recall.memories.edit(old.id, given.content, expected=old),
    )


def _forget(call: Call, given: OneMemory) -> Change:
    old = _changeable(call, given.id)
    question = f"Forget the memory {old.id}?\n\n{one_line(old.content, 500)}"
    return _changing(question, lambda: call.place.recall.memories.forget(old.id))


def _restore(call: Call, given: OneMemory) -> Change:
    old = _changeable(call, given.id)
    question = f"Restore the memory {old.id}?\n\n{one_line(old.content, 500)}"
    return _changing(question, lambda: call.place.recall.memories.restore(old.id))


def _pin(call: Call, given: Pin) -> Change:
    pins = Pins(*call.place)
    if given.remove:
        ref = pins.pinned_ref(given.ref)
        question = f"Unpin the session {ref}?"
    else:
        session = call.place.recall.brief(given.ref).session
        ref = session.ref
        question = f"Put the brief of {ref} ({one_line(session.name, 80)}) into this project's new sessions?"

    def make() -> PinReply:
        pins.remove(ref) if given.remove else pins.add(ref)
        return PinReply(pinned=pins.refs())

    return Change(question, make)


TOOLS = (
    Tool("remember", "Save a memory, only when the user asks.", Remember, MemoryReply, _remember, writes=True),
    Tool("edit", "Replace a memory's text, only when asked.", Edit, MemoryReply, _edit, writes=True, destructive=True),
    Tool(
        "forget", "Archive a memory, only when asked.", OneMemory, MemoryReply, _forget, writes=True, destructive=True
    ),
    Tool("restore", "Bring back a forgotten memory, only when asked.", OneMemory, MemoryReply, _restore, writes=True),
    Tool(
        "pin",
        "Put a past session's brief into this project's new sessions, only when asked.",
        Pin,
        PinReply,
        _pin,
        writes=True,
    ),
)
