"""What Codex records about a session outside its rollout."""

from msgspec import Struct

from recall.harnesses.kit.folders import report, watch
from recall.harnesses.kit.records import RecordReader, Shape, field, items, read_optional, string
from recall.model.sources import Inventory


class _Name(Struct, gc=False):
    id: str = ""
    thread_name: str = ""


def thread_names(home: str, inventory: Inventory) -> dict[str, str]:
    path = f"{home}/session_index.jsonl"
    watch(inventory, path)
    try:
        return {name.id: name.thread_name for name in RecordReader().lines(path, Shape(_Name))}
    except OSError as error:
        report(Inventory(problems=inventory.problems), path, error, "")  # It must not hold back deletions.
        return {}


def import_times(home: str, inventory: Inventory) -> dict[str, int]:
    """When each session that Codex imported from another agent was imported, in seconds."""
    path = f"{home}/external_agent_session_imports.json"
    imports = items(read_optional(path), "records") if watch(inventory, path) else []
    times = [(string(record, "imported_thread_id"), field(record, "imported_at")) for record in imports]
    return {thread: at for thread, at in times if type(at) is int and 0 < at < 1 << 40}
