"""`index` and `purge`. Each docstring is the command's help."""

import os
from typing import Annotated

import msgspec
from typer import Argument, Option

from recall.api import Recall
from recall.archive.remask import Remask
from recall.cli.parsing.parameters import JsonFlag, YesFlag, confirm
from recall.cli.render.output import report, tell
from recall.cli.render.search import no_sessions_yet
from recall.index.purge import Purge
from recall.model.options import split_names
from recall.text.terminal import counted, one_line
from recall.upkeep.indexing import IndexReport
from recall.upkeep.timer import note_timer_run


def _remask(recall: Recall, yes: bool) -> Remask:
    plan = recall.remask(dry_run=True)
    entries = counted(plan.entries, "entry", "entries")
    tell(f"The current patterns change {entries} in {counted(plan.files, 'archive file')}.")
    if plan.files and not yes:
        confirm("The archive may be the only copy. Rewrite them for good?")
    return recall.remask() if plan.files else plan


def _describe_index(done: IndexReport) -> str:
    sessions = f"{counted(done.sessions, 'session')} ({done.indexed:,} indexed, {done.removed:,} removed)"
    lines = [f"{sessions} and {counted(done.memories, 'memory', 'memories')} in {done.seconds:.1f} s."]
    if done.expired:
        lines.append(f"{done.expired:,} expired, and kept in the archive: `recall purge REF` removes one.")
    if (vectors := done.embeddings).provider != "none":
        lines.append(f"Embeddings ({vectors.provider}): {vectors.added:,} added, {vectors.pending:,} pending.")
    if not done.sessions:
        lines.append(no_sessions_yet())
    return "\n".join(lines)


def index(
    recall: Recall,
    rebuild: Annotated[bool, Option(help="Build both indexes again. The old ones serve until then.")] = False,
    harness: Annotated[list[str] | None, Option(metavar="LIST", help="Only these harnesses, even if disabled.")] = None,
    reembed: Annotated[bool, Option(help="Drop all embeddings and make them again.")] = False,
    download_models: Annotated[bool, Option(help="Download the built-in embedding model (23 MB).")] = False,
    remask: Annotated[bool, Option(help="Apply the current masking patterns to the archive, for good.")] = False,
    yes: YesFlag = False,
    quiet: Annotated[bool, Option(help="Print only warnings.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Bring the indexes, the archive and the embeddings up to date."""
    remasked = _remask(recall, yes) if remask else None
    names = split_names(harness or ())
    done = recall.index(harnesses=names, rebuild=rebuild, reembed=reembed, download_models=download_models)
    if quiet and not names:
        note_timer_run(os.environ)
    done.warnings.extend(remasked.warnings if remasked else ())
    result = msgspec.to_builtins(done) | {"remask": remasked} if remasked and as_json else done
    report(result, as_json, "" if quiet or done.busy else _describe_index(done))


def _describe_purge(plan: Purge) -> list[str]:
    forks = [f"{fork.ref} ({one_line(fork.name, 60)})" for fork in plan.forks]
    lines = [f"The fork {fork} holds a copy of its text: purge it too." for fork in forks]
    lines += [f"The harness's own file is not touched: {path}" for path in plan.transcripts]
    if machines := sorted({session.machine for session in plan.sessions if session.machine}):
        lines.append(f"The copy of {', '.join(machines)} goes when recall next runs there. It may be the last copy.")
    elif plan.last_copy:
        lines.append("The archive is the last copy: purged, it cannot be brought back.")
    return lines


def purge(
    recall: Recall,
    ref: Annotated[str, Argument(metavar="REF", help="A whole ref or session id.")],
    undo: Annotated[bool, Option(help="Lift the tombstone, so that the transcript is indexed again.")] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove a session and its subagents from the index, the archive and the vectors, and keep them out."""
    if undo:
        undone = recall.undo_purge(ref)
        lifted = ", ".join(undone.lifted)
        report(undone, as_json, f"Lifted the tombstone of {lifted}. What still has a transcript is searchable again.")
        return
    if not yes:
        plan = recall.purge(ref, dry_run=True)
        listed = [
            f"{session.ref} [{session.program or session.harness}] {one_line(session.name, 80)}"
            for session in plan.sessions
        ]
        tell("\n".join([*listed, *_describe_purge(plan)]))
        confirm(f"Purge {counted(len(plan.sessions), 'session')}?")
    done = recall.purge(ref)
    lines = [f"Purged {', '.join(session.ref for session in done.sessions)}.", *_describe_purge(done)]
    if not done.last_copy:
        lines.append(f"To undo: recall purge --undo {done.sessions[0].ref}")
    report(done, as_json, "\n".join(lines))
