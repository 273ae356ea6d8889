"""What Codex records about a session outside its rollout."""

from msgspec import Struct
from msgspec.json import Decoder

from recall.harnesses.kit.folders import report, watch
from recall.harnesses.kit.records import Losses, Shape, field, read_optional, string
from recall.model.sources import Inventory


class _Name(Struct, gc=False):
    id: str = ""
    thread_name: str = ""


def thread_names(home: str, inventory: Inventory) -> dict[str, str]:
    path = f"{home}/session_index.jsonl"
    watch(inventory, path)
    try:
        return {name.id: name.thread_name for name in Losses().lines(path, Shape(_Name))}
    except OSError as error:
        unreadable = Inventory()  # a name is no reason to hold back deletions
        report(unreadable, path, error, "")
        inventory.problems += unreadable.problems
        return {}


def import_times(home: str, inventory: Inventory) -> dict[str, int]:
    """When each session that Codex imported from another agent was imported, in seconds."""
    path = f"{home}/external_agent_session_imports.json"
    records = field(read_optional(path, Decoder()), "records") if watch(inventory, path) else None
    return {
        string(record, "imported_thread_id"): at
        for record in (records if isinstance(records, list) else ())
        if type(at := field(record, "imported_at")) is int and 0 < at < 1 << 40
    }
