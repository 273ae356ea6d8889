"""The commands that write and read memories. Each docstring is the command's help."""

from datetime import datetime
from difflib import unified_diff
from typing import Annotated, Any

import msgspec
from typer import Argument, Context, Option

from recall.api import Recall
from recall.cli.editor import compose, given_text
from recall.cli.parsing.parameters import JsonFlag, LooksLikeQuery
from recall.cli.render.output import report, tell, warn
from recall.errors import Notice, RecallError, UsageError
from recall.memories.record import Memory, Revision
from recall.text.terminal import counted, one_line


def _memory_id(context: Context, id: str) -> str:
    if not context.resilient_parsing and not id.startswith("m_"):
        raise LooksLikeQuery
    return id


_ID_HELP = "A memory's id, or a unique start of it such as m_ab12."
MemoryId = Annotated[str, Argument(metavar="ID", help=_ID_HELP, callback=_memory_id)]
Words = Annotated[
    list[str] | None,
    Argument(metavar="[TEXT]", help="The text. Without it: standard input, or on a terminal $VISUAL or $EDITOR."),
]
_PREVIEW_WIDTH = 200


def remember(
    recall: Recall,
    text: Words = None,
    project: Annotated[str | None, Option(metavar="PATH", help="Store it for the project at this path.")] = None,
    is_global: Annotated[bool, Option("--global", help="Store it for every project.")] = False,
    source: Annotated[str, Option("--source", metavar="REF", help="Where it came from: a cite, a URL, any text.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Store a memory for this project, or with --global for all."""

    def store(content: str) -> Memory:
        return recall.memories.remember(content, project=project, is_global=is_global, source=source)

    recall.memories.owner(project=project, is_global=is_global)  # This refuses before anything is typed.
    content = given_text(text)
    memory = compose("", store) if content is None else store(content)
    if memory is None:
        raise UsageError("nothing was saved in the editor, so nothing was remembered")
    report(memory, as_json, f"Remembered {memory.id} [{memory.scope}]")
    if not as_json:
        tell(f"To undo: recall forget {memory.id}")


def edit(recall: Recall, id: MemoryId, text: Words = None, as_json: JsonFlag = False) -> None:
    """Replace a memory's text. The earlier text stays in its history."""
    content = given_text(text)
    if content is None:
        _edit_in_editor(recall, id, as_json)
    else:
        _report_edit(recall.memories.edit(id, content), as_json)


def forget(recall: Recall, id: MemoryId, as_json: JsonFlag = False) -> None:
    """Archive a memory. It leaves searches and lists, and `restore` brings it back."""
    memory = recall.memories.forget(id)
    report(memory, as_json, f"Archived {memory.id}")


def restore(recall: Recall, id: MemoryId, as_json: JsonFlag = False) -> None:
    """Bring back a memory that `forget` archived."""
    memory = recall.memories.restore(id)
    report(memory, as_json, f"Restored {memory.id}")


def history(
    recall: Recall,
    id: MemoryId,
    diff: Annotated[bool, Option(help="Show what each revision changed.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show every revision of a memory, oldest first."""
    found = recall.memories.history(id)
    fields = msgspec.to_builtins(found)
    lines = [f"{found.id}: {counted(len(found.revisions), 'revision')}"]
    for number, revision in enumerate(found.revisions):
        text = revision.content
        if diff:
            text = _diff(found.revisions[number - 1] if number else None, revision)
            fields["revisions"][number]["diff"] = text
        lines += [f"\nRevision {revision.revision} · {_local_time(revision.created_at)}", text or "(the same text)"]
    _report_with_conflicts(fields, recall.memories.conflicts(found.id), as_json, lines)


def list_(
    recall: Recall,
    project: Annotated[
        str | None, Option("--project", metavar="PATH|KEY|NAME", help="That project's memories, and global ones.")
    ] = None,
    is_global: Annotated[bool, Option("--global", help="Only global memories.")] = False,
    all_projects: Annotated[bool, Option(help="The memories of every project.")] = False,
    include_archived: Annotated[bool, Option(help="Forgotten memories too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List this project's memories and the global ones, latest update first."""
    found = recall.memories.list(
        project=project, is_global=is_global, all_projects=all_projects, include_archived=include_archived
    )
    report(found, as_json, "\n".join(map(_list_item, found.results)))
    if not found.results and not as_json:
        _explain_empty_list(recall)


def _list_item(memory: Memory) -> str:
    labels = [_local_time(memory.updated_at), memory.project_key, "archived" if memory.archived_at else ""]
    heading = f"{memory.id} [{memory.scope}] {' · '.join(filter(None, labels))}"
    return f"{heading}\n   {one_line(memory.content, _PREVIEW_WIDTH)}"


def show_memory(recall: Recall, id: str, as_json: bool) -> None:
    memory = recall.memories.get(id)
    facts = {
        "ID:": memory.id,
        "Scope:": memory.scope,
        "Project:": memory.project_key and f"{memory.project_name} ({memory.project_key})",
        "Source:": memory.source,
        "Created:": _local_time(memory.created_at),
        "Updated:": _local_time(memory.updated_at),
        "Archived:": memory.archived_at and _local_time(memory.archived_at),
        "Revision:": memory.current_revision,
    }
    lines = [f"{label:<10}{value}" for label, value in facts.items() if value]
    conflicts = recall.memories.conflicts(memory.id)
    _report_with_conflicts(msgspec.to_builtins(memory), conflicts, as_json, [*lines, "", memory.content])


def _edit_in_editor(recall: Recall, id: str, as_json: bool) -> None:
    before = recall.memories.get(id)
    for conflict in recall.memories.conflicts(before.id):  # This refuses before anything is typed.
        raise RecallError(conflict.type, conflict.message)
    after = compose(before.content, lambda typed: recall.memories.edit(before.id, typed, expected=before))
    if after is None:
        report(before, as_json, f"Unchanged {before.id}: nothing was saved in the editor")
    else:
        _report_edit(after, as_json)


def _report_edit(memory: Memory, as_json: bool) -> None:
    report(memory, as_json, f"Edited {memory.id} (revision {memory.current_revision})")
    if memory.archived_at and not as_json:
        tell(f"It is still archived. To bring it back: recall restore {memory.id}")


def _explain_empty_list(recall: Recall) -> None:
    everything = recall.memories.list(all_projects=True, include_archived=True)
    if everything.results:
        others = counted(len(everything.results), "other")
        tell(f"No memories in this scope. `recall list --all-projects --include-archived` shows {others}.")
    elif not everything.warnings:
        tell('No memories yet. Store one with: recall remember "TEXT"')


def _report_with_conflicts(fields: dict[str, Any], conflicts: list[Notice], as_json: bool, lines: list[str]) -> None:
    """Without conflicts the JSON is exactly the Go tool's, which a strict reader may depend on."""
    if not as_json:
        warn(conflicts)
    report(fields | {"warnings": conflicts} if conflicts else fields, as_json, "\n".join(lines))


def _diff(before: Revision | None, after: Revision) -> str:
    lines = unified_diff(before.content.split("\n") if before else [], after.content.split("\n"), lineterm="")
    return "\n".join(list(lines)[2:])  # The first two lines would name files.


def _local_time(text: str) -> str:
    try:
        return datetime.fromisoformat(text).astimezone().strftime("%Y-%m-%d %H:%M")
    except (OverflowError, ValueError):  # The years 1 and 9999 may have no local time.
        return text
