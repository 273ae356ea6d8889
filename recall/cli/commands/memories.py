"""The commands that write and read memories. Each docstring is the command's help."""

from collections.abc import Sequence
from datetime import datetime
from difflib import unified_diff
from typing import Annotated, Any

import msgspec
from typer import Argument, Option

from recall.api import Recall
from recall.cli.editor import compose, given_text
from recall.cli.parsing.parameters import JsonFlag, LooksLikeQuery
from recall.cli.render.output import print_json, say, tell, warn
from recall.errors import Notice, RecallError, UsageError
from recall.memories.record import Memory, Revision
from recall.text.terminal import counted, one_line

MemoryId = Annotated[str, Argument(metavar="ID", help="A memory's id, or a unique start of it such as m_ab12.")]
Words = Annotated[
    list[str] | None,
    Argument(metavar="[TEXT]...", help="The text. Without it: standard input, or on a terminal $VISUAL or $EDITOR."),
]
_PREVIEW_WIDTH = 200


def remember(
    recall: Recall,
    text: Words = None,
    project: Annotated[
        str | None, Option("--project", metavar="PATH", help="Store it for the project at this path.")
    ] = None,
    is_global: Annotated[bool, Option("--global", help="Store it for every project.")] = False,
    source: Annotated[str, Option("--source", metavar="REF", help="Where it came from: a cite, a URL, any text.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Store a memory for this project, or with --global for all."""

    def store(content: str) -> Memory:
        return recall.memories.remember(content, project=project, is_global=is_global, source=source)

    recall.memories.owner(project=project, is_global=is_global)  # refuse before anything is typed
    content = given_text(text)
    memory = compose("", store) if content is None else store(content)
    if memory is None:
        raise UsageError("nothing was saved in the editor, so nothing was remembered")
    _report(memory, f"Remembered {memory.id} [{memory.scope}]", as_json)
    if not as_json:
        tell(f"To undo: recall forget {memory.id}")


def edit(recall: Recall, id: MemoryId, text: Words = None, as_json: JsonFlag = False) -> None:
    """Replace a memory's text. The earlier text stays in its history."""
    _require_id(id)
    content = given_text(text)
    if content is None:
        _edit_in_editor(recall, id, as_json)
    else:
        _report_edit(recall.memories.edit(id, content), as_json)


def forget(recall: Recall, id: MemoryId, as_json: JsonFlag = False) -> None:
    """Archive a memory. It leaves searches and lists, and `restore` brings it back."""
    _require_id(id)
    memory = recall.memories.forget(id)
    _report(memory, f"Archived {memory.id}", as_json)


def restore(recall: Recall, id: MemoryId, as_json: JsonFlag = False) -> None:
    """Bring back a memory that `forget` archived."""
    _require_id(id)
    memory = recall.memories.restore(id)
    _report(memory, f"Restored {memory.id}", as_json)


def history(
    recall: Recall,
    id: MemoryId,
    diff: Annotated[bool, Option("--diff", help="Show what each revision changed.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show every revision of a memory, oldest first."""
    _require_id(id)
    found = recall.memories.history(id)
    conflicts = recall.memories.conflicts(found.id)
    steps = list(zip((None, *found.revisions), found.revisions, strict=False))
    if as_json:
        fields = _with_warnings(found, conflicts)
        if diff:
            for revision, step in zip(fields["revisions"], steps, strict=True):
                revision["diff"] = _diff(*step)
        print_json(fields)
        return
    warn(conflicts)
    say(f"{found.id}: {counted(len(steps), 'revision')}")
    for before, revision in steps:
        say(f"\nRevision {revision.revision} · {_local_time(revision.created_at)}")
        say((_diff(before, revision) or "(the same text)") if diff else revision.content)


def list_(
    recall: Recall,
    project: Annotated[
        str | None, Option("--project", metavar="PATH|KEY|NAME", help="That project's memories, and global ones.")
    ] = None,
    is_global: Annotated[bool, Option("--global", help="Only global memories.")] = False,
    all_projects: Annotated[bool, Option("--all-projects", help="The memories of every project.")] = False,
    include_archived: Annotated[bool, Option("--include-archived", help="Forgotten memories too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List this project's memories and the global ones, latest update first."""
    listing = recall.memories.list(
        project=project, is_global=is_global, all_projects=all_projects, include_archived=include_archived
    )
    if as_json:
        print_json(listing)
        return
    warn(listing.warnings)
    for memory in listing.results:
        labels = [_local_time(memory.updated_at), memory.project_key, "archived" if memory.archived_at else ""]
        say(f"{memory.id} [{memory.scope}] {' · '.join(filter(None, labels))}")
        say(f"   {one_line(memory.content, _PREVIEW_WIDTH)}")
    if not listing.results:
        _explain_empty_list(recall)


def show_memory(recall: Recall, id: str, as_json: bool) -> None:
    memory = recall.memories.get(id)
    conflicts = recall.memories.conflicts(memory.id)
    if as_json:
        print_json(_with_warnings(memory, conflicts))
        return
    warn(conflicts)
    for label, value in (
        ("ID", memory.id),
        ("Scope", memory.scope),
        ("Project", memory.project_key and f"{memory.project_name} ({memory.project_key})"),
        ("Source", memory.source),
        ("Created", _local_time(memory.created_at)),
        ("Updated", _local_time(memory.updated_at)),
        ("Archived", memory.archived_at and _local_time(memory.archived_at)),
        ("Revision", memory.current_revision),
    ):
        if value:
            say(f"{label + ':':<10}{value}")
    say(f"\n{memory.content}")


def _require_id(id: str) -> None:
    if not id.startswith("m_"):
        raise LooksLikeQuery()


def _edit_in_editor(recall: Recall, id: str, as_json: bool) -> None:
    before = recall.memories.get(id)
    for conflict in recall.memories.conflicts(before.id):  # refuse before anything is typed
        raise RecallError(conflict.type, conflict.message)
    after = compose(before.content, lambda typed: recall.memories.edit(before.id, typed, expected=before))
    if after is None:
        _report(before, f"Unchanged {before.id}: nothing was saved in the editor", as_json)
    else:
        _report_edit(after, as_json)


def _report(memory: Memory, line: str, as_json: bool) -> None:
    if as_json:
        print_json(memory)
    else:
        say(line)


def _report_edit(memory: Memory, as_json: bool) -> None:
    _report(memory, f"Edited {memory.id} (revision {memory.current_revision})", as_json)
    if memory.archived_at and not as_json:
        tell(f"It is still archived. To bring it back: recall restore {memory.id}")


def _explain_empty_list(recall: Recall) -> None:
    everything = recall.memories.list(all_projects=True, include_archived=True)
    if everything.results:
        others = counted(len(everything.results), "other")
        tell(f"No memories in this scope. `recall list --all-projects --include-archived` shows {others}.")
    elif not everything.warnings:
        tell('No memories yet. Store one with: recall remember "TEXT"')


def _with_warnings(result: object, warnings: Sequence[Notice]) -> dict[str, Any]:
    """Without warnings the output is exactly the Go tool's, which a strict reader may depend on."""
    fields: dict[str, Any] = msgspec.to_builtins(result)
    return fields | {"warnings": warnings} if warnings else fields


def _diff(before: Revision | None, after: Revision) -> str:
    lines = unified_diff(before.content.split("\n") if before else [], after.content.split("\n"), lineterm="")
    return "\n".join(list(lines)[2:])  # the first two would name files


def _local_time(text: str) -> str:
    try:
        return datetime.fromisoformat(text).astimezone().strftime("%Y-%m-%d %H:%M")
    except (OverflowError, ValueError):  # in the years 1 and 9999
        return text
