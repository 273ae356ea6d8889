"""What the reader of a Claude Code transcript keeps track of."""

from msgspec import Struct

from recall.harnesses.claude.lines import Message


class Reply(Struct, gc=False):
    """A model call, as of the last of its lines."""

    at: int
    message: Message
    entries: int  # how many the session has up to its end


class Fork(Struct):
    """Where a session was copied from, and how many of its first entries, replies and tree nodes are copies."""

    parent_id: str = ""
    inherits_cost: bool = False
    entries: int = 0
    replies: int = 0
    nodes: int = 0


class Landmark(Struct):
    """A typed prompt, and how much was read before it."""

    offset: int
    links: tuple[str, str | None]
    entries: int
    replies: int
    nodes: int
    notes: list[int]
    branch: str
    is_crossed: bool = False  # A result after it answers a call before it.


class Touch(Struct, array_like=True, gc=False):
    """A call that added to what is known of a file or of the task list, and where its two lines are."""

    call: str
    call_offset: int
    result_offset: int
    starts_afresh: bool = False  # What is known after it owes nothing to earlier calls.


class Trail(Struct):
    """What a reading leaves behind for a checkpoint to be made from."""

    landmarks: list[Landmark] = []
    note_offsets: dict[str, int] = {}  # of the last record of each type outside the chain
    calls_before: list[int] = []  # usage items before each reply, and after the last
    previous_branch: str = ""
    first_cwd: str = ""
    has_late_result: bool = False  # A tool result answers a call that this reading did not see.
