"""`index` and `purge`. Each docstring is the command's help."""

from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option

from recall.api import Recall
from recall.cli.parsing.parameters import JsonFlag, YesFlag, confirm
from recall.cli.render.output import print_json, say, tell, warn
from recall.errors import RecallError
from recall.text.terminal import counted, one_line

if TYPE_CHECKING:
    from recall.archive.remask import Remask
    from recall.index.purge import Purge
    from recall.upkeep.indexing import IndexReport


def _declined() -> RecallError:
    return RecallError("declined", "not confirmed, so nothing was changed")


def _remask(recall: Recall, yes: bool) -> "Remask":
    plan = recall.remask(dry_run=True)
    entries = counted(plan.entries, "entry", "entries")
    tell(f"The current patterns change {entries} in {counted(plan.files, 'archive file')}.")
    if plan.files and not confirm("The archive may be the only copy. Rewrite them for good?", yes=yes):
        raise _declined()
    return recall.remask() if plan.files else plan


def _print_report(report: "IndexReport") -> None:
    sessions = f"{counted(report.sessions, 'session')} ({report.indexed:,} indexed, {report.removed:,} removed)"
    say(f"{sessions} and {counted(report.memories, 'memory', 'memories')} in {report.seconds:.1f} s.")
    if report.expired:
        say(f"{report.expired:,} expired, and kept in the archive: `recall purge REF` removes one.")
    if (vectors := report.embeddings).provider != "none":
        say(f"Embeddings ({vectors.provider}): {vectors.added:,} added, {vectors.pending:,} pending.")
    if not report.sessions:
        from recall.cli.render.search import no_sessions_yet

        say(no_sessions_yet())


def index(
    recall: Recall,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Build both indexes again. The old ones serve until then.")
    ] = False,
    harness: Annotated[list[str] | None, Option(metavar="LIST", help="Only these harnesses, even if disabled.")] = None,
    reembed: Annotated[bool, Option("--reembed", help="Drop all embeddings and make them again.")] = False,
    download_models: Annotated[
        bool, Option("--download-models", help="Download the built-in embedding model (23 MB).")
    ] = False,
    remask: Annotated[
        bool, Option("--remask", help="Apply the current masking patterns to the archive, for good.")
    ] = False,
    yes: YesFlag = False,
    quiet: Annotated[bool, Option("--quiet", help="Print only warnings.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Bring the indexes, the archive and the embeddings up to date."""
    remasked = _remask(recall, yes) if remask else None
    names = [name.strip().lower() for given in harness or () for name in given.split(",") if name.strip()]
    report = recall.index(harnesses=names, rebuild=rebuild, reembed=reembed, download_models=download_models)
    report.warnings.extend(remasked.warnings if remasked else ())
    if as_json:
        print_json(msgspec.to_builtins(report) | ({"remask": remasked} if remasked else {}))
        return
    warn(report.warnings)
    if not quiet and not report.busy:
        _print_report(report)


def _describe_purge(plan: "Purge") -> list[str]:
    lines = [
        f"The fork {fork.ref} ({one_line(fork.name, 60)}) holds a copy of its text: purge it too."
        for fork in plan.forks
    ]
    lines += [f"The harness's own file is not touched: {path}" for path in plan.transcripts]
    if machines := sorted({session.machine for session in plan.sessions if session.machine}):
        lines.append(f"The copy of {', '.join(machines)} goes when recall next runs there. It may be the last copy.")
    elif plan.last_copy:
        lines.append("The archive is the last copy: purged, it cannot be brought back.")
    return lines


def purge(
    recall: Recall,
    ref: Annotated[str, Argument(metavar="REF", help="A whole ref or session id.")],
    undo: Annotated[
        bool, Option("--undo", help="Lift the tombstone, so that the transcript is indexed again.")
    ] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove a session and its subagents from the index, the archive and the vectors, and keep them out."""
    if undo:
        undone = recall.undo_purge(ref)
        if as_json:
            return print_json(undone)
        warn(undone.warnings)
        return say(
            f"Lifted the tombstone of {', '.join(undone.lifted)}. What still has a transcript is searchable again."
        )
    if not yes:
        plan = recall.purge(ref, dry_run=True)
        listed = [f"{session.ref} [{session.harness}] {one_line(session.name, 80)}" for session in plan.sessions]
        tell("\n".join([*listed, *_describe_purge(plan)]))
        if not confirm(f"Purge {counted(len(plan.sessions), 'session')}?", yes=False):
            raise _declined()
    done = recall.purge(ref)
    if as_json:
        return print_json(done)
    warn(done.warnings)
    say("\n".join([f"Purged {', '.join(session.ref for session in done.sessions)}.", *_describe_purge(done)]))
    return None if done.last_copy else say(f"To undo: recall purge --undo {done.sessions[0].ref}")
