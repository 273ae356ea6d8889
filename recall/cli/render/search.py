"""A search result as text."""

import re

from recall.cli.render.excerpts import wrapped
from recall.cli.render.fitting import clipped, folded, packed, room
from recall.cli.render.style import dimmed, heading_of, highlighted, shown_prose, styled
from recall.harnesses import REGISTRY
from recall.model.results import Fix, MemoryHit, MemoryResults, SearchResult, SessionHit, SessionResults
from recall.reports.labels import project_label, short_path
from recall.system.shell import pasteable
from recall.text.dates import local_time
from recall.text.markup import PROSE_KINDS, plain
from recall.text.terminal import counted, one_line, printable

_INDENT = "   "
_WHOLE_MEMORY = 600
_FIX_FILES = 4
_FIX_COMMANDS = 2


def no_sessions_yet() -> str:
    names = ", ".join(harness.label for harness in REGISTRY.values())
    return f"No sessions were found. recall reads those of {names}; `recall doctor` shows where it looked."


def left_out_text(left_out: dict[str, int]) -> str:
    """For example `3 (other projects), 1 (dates)`."""
    text = ", ".join(f"{count:,} ({reason})" for reason, count in left_out.items())
    return re.sub("[A-Z]", lambda capital: " " + capital[0].lower(), text)


def _width() -> int | None:
    return room(len(_INDENT))


def _labelled_prose(label: str, text: str) -> list[str]:
    first, *rest = folded(f"{label} {text}", _width(), most=2)
    return [styled(first[: len(label)], "dim") + first[len(label) :], *rest]


def _labelled_command(label: str, command: str) -> list[str]:
    """A command that does not fit beside its label gets a line of its own."""
    first, *rest = packed(
        [styled(label, "dim"), clipped(one_line(command, 120), room(len(_INDENT) + 2))], _width(), " "
    )
    return [first, *(f"  {line}" for line in rest)]


def _details(hit: SessionHit | MemoryHit) -> list[str]:
    lines = [f"missing: {one_line(', '.join(hit.missing_terms), 200)}"] if hit.missing_terms else []
    if hit.explain is not None:
        shares = ", ".join(f"{name} {share:.2f}" for name, share in hit.explain.items())
        lines.append(f"score {hit.score:.2f}: {shares}")
    return dimmed([part for line in lines for part in folded(line, _width())])


def _excerpt_lines(hit: SessionHit | MemoryHit) -> list[str]:
    """A pipe gets one line as written, for grep."""
    width = _width()
    if width is None:
        return [highlighted(hit.excerpt, hit.highlights)]
    is_prose = isinstance(hit, MemoryHit) or hit.kind in PROSE_KINDS
    return wrapped(hit.excerpt, hit.highlights, width, is_prose=is_prose)


def _memory_lines(hit: MemoryHit) -> list[str]:
    heading = f"{styled(hit.id, 'name')} [{hit.scope}]" + (styled(" (archived)", "notice") if hit.archived_at else "")
    if "\n" in hit.content and len(hit.content) <= _WHOLE_MEMORY:
        content = plain(printable(hit.content)) if _width() else printable(hit.content)
        width = None if "```" in content else _width()  # A command that is broken cannot be copied.
        return [heading, *(part for line in content.split("\n") for part in folded(line, width)), *_details(hit)]
    return [heading, *_excerpt_lines(hit), *_details(hit)]


def _fix_lines(hit: SessionHit, fix: Fix) -> list[str]:
    lines = []
    if paths := list(dict.fromkeys(short_path(change.path, hit) for change in fix.changes)):
        more = f" and {len(paths) - _FIX_FILES} more" if len(paths) > _FIX_FILES else ""
        changes = f"recall diff {hit.cite}-{fix.success.cite.rpartition(':')[2]}"
        lines += folded(f"{styled('changed:', 'dim')} {one_line(', '.join(paths[:_FIX_FILES]))}{more}", _width())
        lines[-1:] = packed([lines[-1], styled(changes, "dim")], _width())
    commands = list(dict.fromkeys(one.text for one in fix.commands if one.text != fix.success.text))
    for command in commands[-_FIX_COMMANDS:]:
        lines += _labelled_command("ran:", command)
    if unseen := len(commands[:-_FIX_COMMANDS]) + fix.omitted:
        lines.append(styled(f"and {counted(unseen, 'more step')}", "dim"))
    unchanged = "" if lines else ", with no change recorded"
    return [*lines, *_labelled_command(f"passed at {fix.success.cite}{unchanged}:", fix.success.text)]


def _session_lines(hit: SessionHit) -> list[str]:
    flags = {"abandoned": hit.abandoned, "copied": hit.copied, "generated": hit.generated}
    flags["not applied"] = hit.applied is False
    what = f"{hit.kind} {short_path(hit.path, hit)}" if hit.path else hit.kind
    facts = [local_time(hit.updated_at), project_label(hit), f"{hit.cite} {what}"]
    lines = [
        heading_of(hit, [label for label, applies in flags.items() if applies], room(len(f"{hit.rank}. "))),
        *dimmed([clipped(line, _width()) for line in packed(facts, _width())]),
        *_excerpt_lines(hit),
    ]
    if hit.path:
        lines.append(styled(f"recall diff {hit.cite}" + ("" if hit.applied else " --failed"), "dim"))
    if hit.fix:
        lines += _fix_lines(hit, hit.fix)
    if hit.outcome:
        lines += _labelled_prose(f"then {hit.outcome.cite}:", shown_prose(hit.outcome.text, 200))
    for entry in hit.context or ():
        mark = ">" if entry.cite == hit.cite and entry.kind == hit.kind else " "
        text = shown_prose(entry.text, 300) if entry.kind in PROSE_KINDS else one_line(entry.text, 300)
        label = f"{mark} {entry.seq} {entry.kind}:"
        first, *rest = folded(f"{label.lstrip()} {text}", room(len(_INDENT) + 4), most=3)
        lines += [styled(label, "dim") + first.removeprefix(label.lstrip()), *(f"    {line}" for line in rest)]
    return [*lines, *_details(hit), styled(pasteable(hit.resume) or f"recall show {hit.cite}", "dim")]


def _section(title: str, found: MemoryResults | SessionResults, hits: list[list[str]], nothing: str) -> str:
    lines = [styled(title, "bold")]
    if found.weak and hits:
        lines.append(styled("Weak result: no hit holds every term.", "notice"))
    for rank, (first, *rest) in zip([hit.rank for hit in found.results], hits, strict=True):
        lines += [f"{rank}. {first}", *(_INDENT + line for line in rest)]
    if not hits:
        lines = folded(f"{lines[0]}: {nothing}", room())
    if found.next_offset:
        lines.append(styled(f"More: --offset {found.next_offset}", "dim"))
    return "\n".join(lines)


def _session_section(found: SessionResults, offset: object) -> str:
    coverage = found.coverage
    reasons = left_out_text(coverage.left_out)
    if not coverage.searched and not reasons:
        nothing = no_sessions_yet()
    elif offset and not found.weak:
        nothing = f"No matches after the first {offset}."
    else:
        left_out = f" Left out: {reasons}." if reasons else ""
        nothing = f"No matches in {counted(coverage.searched, 'session')}.{left_out}"
    title = "SESSIONS" + (" (widened to all projects)" if found.widened else "")
    return _section(title, found, [_session_lines(hit) for hit in found.results], nothing)


def print_result(result: SearchResult, source: str, offset: object) -> None:
    corrections = [styled(f'Corrected "{fix.typed}" to "{fix.corrected}".', "notice") for fix in result.corrections]
    parts = ["\n".join(corrections)]
    if source != "sessions":
        hits = [_memory_lines(hit) for hit in result.memories.results]
        parts.append(_section("MEMORIES", result.memories, hits, "No matches."))
    if source != "memories":
        parts.append(_session_section(result.sessions, offset))
    advice = []
    for item in result.suggestions:
        advice += [*folded(printable(item.message), room()), _INDENT + styled(item.command, "dim")]
    parts.append("\n".join(advice))
    print("\n\n".join(filter(None, parts)))
