"""Changes as text: for a terminal, as a patch, or counted by file."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from recall.cli.render.output import say, tell, use_colour
from recall.index.read.steps import Step, line_counts
from recall.text.dates import local_time, to_datetime
from recall.text.masking import MARK
from recall.text.patches import UNNUMBERED
from recall.text.terminal import counted, one_line, printable

if TYPE_CHECKING:
    from recall.work.patching.patch import Part

_COLOURS = {"+": "32", "-": "31", "@": "36", "\\": "2", "turn": "33", "file": "1"}
_VERBS = {"create": "wrote", "modify": "changed", "delete": "deleted", "move": "moved"}
# A control character in a file is part of the change, so it is shown as its picture and not dropped.
_PICTURES = {code: 0x2400 + code for code in range(0x20) if chr(code) != "\t"}
_PROMPT_WIDTH = 300
_BAR_WIDTH = 30


def _coloured(text: str, style: str, enabled: bool) -> str:
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if enabled and style in _COLOURS else text


def _visible(line: str) -> str:
    return line if line.isprintable() else printable(line.translate(_PICTURES))


def _turn_heading(step: Step) -> list[str]:
    row, entry, _, prompt = step
    when = local_time(to_datetime((prompt or entry).at or row.started_at), "%Y-%m-%d %H:%M")
    if not prompt:
        return [f"{row.ref}  [{row.program or row.harness}]  {when}"]
    return [
        f"{row.ref}:{prompt.seq}  [{row.program or row.harness}]  {when}",
        f"> {one_line(prompt.text, _PROMPT_WIDTH)}",
    ]


def _turn_of(step: Step) -> tuple[str, int | None]:
    return step.row.ref, step.prompt.seq if step.prompt else None


def _file_label(step: Step) -> str:
    paths = filter(None, (step.change.path, step.change.moved_to))
    places = [step.place(path) for path in paths]
    return _visible(" → ".join(place.relative if place.root else place.path for place in places))


def _change_heading(step: Step) -> str:
    remarks = {
        "failed": not step.change.applied,
        "abandoned": step.entry.abandoned,
        "masked": MARK in step.entry.text,
        "at every occurrence": step.change.form == "everywhere",
        one_line(step.change.doubt): step.change.doubt,
    }
    labels = ", ".join(label for label, applies in remarks.items() if applies)
    return f"{step.cite}  {_VERBS[step.change.action]} {_file_label(step)}" + (f" ({labels})" if labels else "")


def _hunk_lines(step: Step) -> Iterator[str]:
    for line in step.entry.text.split("\n")[:-1]:
        yield f"@@ {UNNUMBERED}" if line == "@@" else _visible(line.removesuffix("\r"))


def page_changes(steps: Sequence[Step]) -> None:
    from recall.system.programs import show_in_pager

    colour = use_colour()
    lines = []
    for _, group in groupby(steps, _turn_of):
        turn = list(group)
        lines += [_coloured(line, "turn", colour) for line in _turn_heading(turn[0])]
        for step in turn:
            lines += ["", _coloured(_change_heading(step), "file", colour)]
            lines += [_coloured(line, line[:1], colour) for line in _hunk_lines(step)]
        lines.append("")
    show_in_pager("\n".join(lines))


def print_patch(parts: Sequence["Part"]) -> None:
    """Git skips the lines that start with `#`, which hold the prompts and whatever it could not apply."""
    pieces = []
    for _, group in groupby(parts, lambda part: _turn_of(part.step)):
        turn = list(group)
        pieces += [f"# {line}\n" for line in _turn_heading(turn[0].step)]
        for part in turn:
            pieces.append(f"# {_change_heading(part.step)}\n")
            if not part.text:
                reason = one_line(part.obstacle) or "it leaves nothing to apply in the end"
                pieces += [f"# {line}\n" for line in (f"Not in the patch: {reason}.", *_hunk_lines(part.step))]
            pieces.append(part.text)
    sys.stdout.buffer.write("".join(pieces).encode(errors="replace"))
    _warn_by_file([part for part in parts if part.obstacle], "only a comment in the patch")
    _warn_by_file([part for part in parts if MARK in part.text], "a mask in place of a secret")


def _warn_by_file(parts: Sequence["Part"], what: str) -> None:
    """A file's first trouble is mostly the cause of the rest, so only that one is spelt out."""
    by_file: dict[str, list[Part]] = {}
    for part in parts:
        by_file.setdefault(_file_label(part.step), []).append(part)
    for label, (first, *later) in by_file.items():
        more = f" and {counted(len(later), 'later change')}" if later else ""
        reason = f" ({one_line(first.obstacle)})" if first.obstacle else ""
        tell(f"warning: {label}, {first.step.cite}{more}: {what}{reason}")


def print_stat(steps: Sequence[Step]) -> None:
    """Failed changes are listed apart, and not added up."""
    counts: dict[str, list[tuple[int, int]]] = {}
    for step in steps:
        label = _file_label(step) + ("" if step.change.applied else " (failed)")
        counts.setdefault(label, []).append(line_counts(step))
    sums = {label: _added_up(each) for label, each in counts.items()}
    scale = min(_BAR_WIDTH / max(1, *map(sum, sums.values())), 1)
    width = max(map(len, sums))
    colour = use_colour()
    for label, (added, removed) in sums.items():
        sizes = {"+": added, "-": removed}
        bar = "".join(_coloured(sign * max(round(n * scale), 1), sign, colour) for sign, n in sizes.items() if n)
        print(f"{label:<{width}} | {f'+{added}':>6} {f'-{removed}':>6} {bar}".rstrip())
    applied = [step for step in steps if step.change.applied]
    added, removed = _added_up([line_counts(step) for step in applied])
    files = counted(len(set(map(_file_label, applied))), "file")
    say(f"{counted(len(applied), 'change')} to {files}: {counted(added, 'line')} added, {removed:,} removed")


def _added_up(counts: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return sum(added for added, _ in counts), sum(removed for _, removed in counts)
