"""`status`, `doctor`, `config` and `version`. Each docstring is the command's help."""

import os
from importlib.resources import files
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument

from recall import __version__
from recall.api import Recall
from recall.cli.parsing.parameters import JsonFlag, LooksLikeQuery
from recall.cli.render.output import print_json, say, warn
from recall.config import config_path
from recall.errors import RecallError
from recall.system.files import write_atomically
from recall.text.dates import local_time

if TYPE_CHECKING:
    from recall.upkeep.status import Status

_WARNINGS_SHOWN = 20
_PATH_LABELS = {"memoryIndex": "Memory index", "memoryDirectory": "Memory folder"}


def _status_lines(found: "Status") -> dict[str, str]:
    lines = {"Sessions": "no index yet"}
    if sessions := found.sessions:
        by_harness = ", ".join(f"{name} {count:,}" for name, count in sessions.by_harness.items())
        lines = {
            "Sessions": f"{sessions.total:,} ({by_harness})",
            "Archived only": f"{sessions.expired:,} expired, {sessions.from_other_machines:,} from other machines",
            "Purged": f"{sessions.purged:,}",
            "Skipped": f"{sessions.unparsed_lines:,} unparsed lines, {sessions.unreadable_files:,} unreadable files",
            "Last refresh": local_time(sessions.last_refresh, "%Y-%m-%d %H:%M") if sessions.last_refresh else "never",
        }
    memories, vectors = found.memories, found.embeddings
    lines["Memories"] = f"{memories.active:,} active, {memories.archived:,} archived"
    lines["Memory problems"] = f"{memories.invalid:,} invalid records, {memories.conflicts:,} conflicts"
    lines["Embeddings"] = (
        f"{vectors.stored:,} stored, {vectors.pending:,} pending ({vectors.model or vectors.provider})"
    )
    for name, path in found.paths.items():
        size = f" ({found.sizes[name] / 1e6:,.1f} MB)" if name in found.sizes else ""
        lines[_PATH_LABELS.get(name, name.capitalize())] = path + size
    return lines


def status(recall: Recall, as_json: JsonFlag = False) -> None:
    """Show what is stored, how much of it, and where."""
    found = recall.status()
    if as_json:
        print_json(found)
        return
    say("\n".join(f"{label + ':':<17}{text}" for label, text in _status_lines(found).items()))
    warn(found.warnings[:_WARNINGS_SHOWN])
    if len(found.warnings) > _WARNINGS_SHOWN:
        say(f"{len(found.warnings) - _WARNINGS_SHOWN:,} more warnings: `recall status --json` lists all.")


def doctor(recall: Recall, as_json: JsonFlag = False) -> int:
    """Check sources, indexes, permissions and models, and say how to fix what is wrong. Exits 1 on a [FAIL]."""
    found = recall.doctor()
    if as_json:
        print_json(found)
    else:
        for finding in found.findings:
            remedy = f"\n       Remedy: {finding.remedy}" if finding.remedy else ""
            say(f"{f'[{finding.level.upper()}]':<7}{finding.check}: {finding.message}{remedy}")
    return int(not found.ok)


def _show_config(as_json: bool) -> None:
    found = Recall().settings()
    if as_json:
        print_json(found)
        return
    warn(found.warnings)
    say(f"# {found.path}")
    for key, setting in found.settings.items():
        say(f"{key} = {msgspec.json.encode(setting.value).decode()}  # {setting.origin}")


def config(
    action: Annotated[
        str, Argument(help="show: each value and where it came from; path: the file; init: write an example there.")
    ] = "show",
    as_json: JsonFlag = False,
) -> None:
    """Show the configuration, or start one."""
    path = config_path(os.environ)  # `path` and `init` must work when the file is broken
    if action == "show":
        return _show_config(as_json)
    if action == "init":
        if os.path.lexists(path):
            raise RecallError("exists", f"{path} already exists, and was left alone")
        write_atomically(path, files("recall").joinpath("config.example.toml").read_bytes())
    elif action != "path":
        raise LooksLikeQuery
    return (
        print_json({"path": str(path), "warnings": []}) if as_json else say("Wrote " * (action == "init") + str(path))
    )


def version(as_json: JsonFlag = False) -> None:
    """Print the version."""
    print_json({"version": __version__, "warnings": []}) if as_json else say(__version__)
