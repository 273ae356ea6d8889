"""`status`, `doctor`, `config` and `version`. Each docstring is the command's help."""

import os
from importlib.resources import files
from typing import Annotated

from msgspec import json
from typer import Argument

from recall import __version__
from recall.api import Recall
from recall.cli.parsing.parameters import JsonFlag, LooksLikeQuery
from recall.cli.render.output import report, say, warn
from recall.config import config_path
from recall.errors import RecallError
from recall.system.files import write_atomically
from recall.text.dates import local_time
from recall.upkeep.status import Status

_WARNINGS_SHOWN = 20
_PATH_LABELS = {"memoryIndex": "Memory index", "memoryDirectory": "Memory folder"}


def _status_lines(found: Status) -> dict[str, str]:
    lines = {"Sessions": "no index yet"}
    if sessions := found.sessions:
        by_program = ", ".join(f"{name} {count:,}" for name, count in sessions.by_program.items())
        lines = {
            "Sessions": f"{sessions.total:,} ({by_program})",
            "Archived only": f"{sessions.expired:,} expired, {sessions.from_other_machines:,} from other machines",
            "No safe copy": f"{sessions.without_copy:,}",
            "Purged": f"{sessions.purged:,}",
            "Skipped": f"{sessions.unparsed_lines:,} unparsed lines, {sessions.unreadable_files:,} unreadable files",
            "Last refresh": local_time(sessions.last_refresh, "%Y-%m-%d %H:%M") if sessions.last_refresh else "never",
        }
    memories = found.memories
    vectors = found.embeddings
    lines["Memories"] = f"{memories.active:,} active, {memories.archived:,} archived"
    lines["Memory problems"] = f"{memories.invalid:,} invalid records, {memories.conflicts:,} conflicts"
    model = vectors.model or vectors.provider
    lines["Embeddings"] = f"{vectors.stored:,} stored, {vectors.pending:,} pending ({model})"
    for name, path in found.paths.items():
        size = f" ({found.sizes[name] / 1e6:,.1f} MB)" if name in found.sizes else ""
        lines[_PATH_LABELS.get(name, name.capitalize())] = path + size
    return lines


def status(recall: Recall, as_json: JsonFlag = False) -> None:
    """Show what is stored, how much of it, and where."""
    report(recall.status(), as_json, _print_status, with_warnings=False)


def _print_status(found: Status) -> None:
    say("\n".join(f"{label + ':':<17}{text}" for label, text in _status_lines(found).items()))
    warn(found.warnings[:_WARNINGS_SHOWN])
    if len(found.warnings) > _WARNINGS_SHOWN:
        say(f"{len(found.warnings) - _WARNINGS_SHOWN:,} more warnings: `recall status --json` lists all.")


def doctor(recall: Recall, as_json: JsonFlag = False) -> int:
    """Check sources, indexes, permissions and models, and say how to fix what is wrong. Exits 1 on a [FAIL]."""
    found = recall.doctor()
    lines = []
    for finding in found.findings:
        level = f"[{finding.level.upper()}]"
        remedy = f"\n       Remedy: {finding.remedy}" if finding.remedy else ""
        lines.append(f"{level:<7}{finding.check}: {finding.message}{remedy}")
    report(found, as_json, "\n".join(lines), with_warnings=False)
    return int(not found.ok)


def config(
    action: Annotated[
        str, Argument(help="show: each value and where it came from; path: the file; init: write an example there.")
    ] = "show",
    as_json: JsonFlag = False,
) -> None:
    """Show the configuration, or start one."""
    path = config_path(os.environ)  # `path` and `init` must work when the file is broken.
    if action == "show":
        found = Recall().settings()
        lines = [f"{key} = {json.encode(item.value).decode()}  # {item.origin}" for key, item in found.settings.items()]
        report(found, as_json, "\n".join([f"# {found.path}", *lines]))
    elif action == "path":
        report({"path": str(path), "warnings": []}, as_json, str(path))
    elif action == "init":
        if os.path.lexists(path):
            raise RecallError("exists", f"{path} already exists, and was left alone")
        write_atomically(path, files("recall").joinpath("config.example.toml").read_bytes())
        report({"path": str(path), "warnings": []}, as_json, f"Wrote {path}")
    else:
        raise LooksLikeQuery


def version(as_json: JsonFlag = False) -> None:
    """Print the version."""
    report({"version": __version__, "warnings": []}, as_json, __version__)
