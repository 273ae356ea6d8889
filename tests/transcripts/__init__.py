"""Made-up sessions, written to a home folder in each harness's plain format.

A harness's module has `MODEL`, `locate` and `store`, and `delete` if a session is more or less than one file.
"""

from importlib import import_module
from pathlib import Path

from recall.harnesses import REGISTRY
from recall.model.session import make_ref
from tests.spelling import native, printed
from tests.transcripts.events import (
    CACHE_READ,
    COST,
    INPUT,
    OUTPUT,
    Event,
    Written,
    assistant,
    command,
    edit,
    on_disk,
    read,
    reasoning,
    rewind,
    user,
    write,
)
from tests.transcripts.opencode import OPENCODE_SCHEMA
from tests.transcripts.records import dumps, iso, uuid, write_lines

__all__ = [
    "CACHE_READ",
    "COST",
    "INPUT",
    "MODELS",
    "OPENCODE_SCHEMA",
    "OUTPUT",
    "Event",
    "assistant",
    "command",
    "delete_session",
    "dumps",
    "edit",
    "iso",
    "on_disk",
    "read",
    "reasoning",
    "rewind",
    "user",
    "uuid",
    "write",
    "write_lines",
    "write_session",
]

_WRITERS = {name: import_module(f"{__name__}.{name}") for name in REGISTRY}
MODELS = {name: writer.MODEL for name, writer in _WRITERS.items()}


def write_session(
    home,
    harness,
    name,
    events,
    *,
    cwd="/work/shop",
    title=None,
    started=1_780_000_000,
    branch="main",
    model=None,
    parent=None,
    relation=None,
):
    """Store a session where the harness would. The same name again replaces it; more events only append.

    Events are 5 s apart unless they have `at`. Pi and OpenCode record no branch. `parent` and `relation`
    (subagent or fork) are for Claude Code only.
    """
    assert (parent is None) == (relation is None) and (parent is None or harness == "claude")
    native_id, qualifier, cwd = uuid(f"{harness}/{name}"), "", native(cwd)
    if harness == "opencode":
        native_id = "ses_" + native_id.replace("-", "")[:26]
    path = _WRITERS[harness].locate(printed(Path(home)), native_id, cwd, started)
    if relation == "subagent":
        native_id, qualifier = native_id.replace("-", "")[:17], parent.id
        path = parent.path.with_suffix("") / "subagents" / f"agent-{native_id}.jsonl"
    timed, at = [], started - 5
    for event in events:
        at = at + 5 if event.at is None else event.at
        timed.append(event._replace(at=at))
    ref, model = make_ref(harness, native_id, qualifier), model or MODELS[harness]
    session = Written(harness, native_id, ref, path, tuple(timed), cwd, title, started, branch, model, parent, relation)
    _WRITERS[harness].store(session)
    return session


def delete_session(written):
    if delete := getattr(_WRITERS[written.harness], "delete", None):
        delete(written)
    else:
        written.path.unlink()
