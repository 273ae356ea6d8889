"""A file's lines, grouped under the changes that wrote them."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby

from recall.cli.render.style import styled
from recall.model.results import Change
from recall.system.programs import show_in_pager
from recall.text.dates import local_time
from recall.text.terminal import counted, one_line, printable
from recall.work.blame import Blame, BlamedLine

# Unicode has a picture for each control character, so a line shows what it holds and a terminal obeys none of it.
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) != "\t"} | {0x7F: 0x2421}


def _heading(change: Change | None, width: int, *, is_repeat: bool) -> Iterator[str]:
    if not change:
        yield styled("no recorded change", "dim")
        return
    facts = [change.program or change.harness]
    if change.at:
        facts.append(local_time(change.at, "%Y-%m-%d %H:%M"))
    if change.abandoned:
        facts.append("abandoned")
    yield styled(change.cite, "name") + styled("".join(f" · {fact}" for fact in facts), "dim")
    if change.prompt:
        prompt = one_line(change.prompt.text, width * 3)
        for line in textwrap.wrap(prompt, width - 2, max_lines=1 if is_repeat else 2, placeholder=" …"):
            yield styled(f"> {line}", "dim" if is_repeat else "bold")


def _groups(lines: list[BlamedLine]) -> list[list[BlamedLine]]:
    """Blank lines that nobody is known to have written do not get a heading of their own."""
    cites: dict[int, str | None] = {}
    cite = None
    for line in lines:
        if line.change or line.text.strip():
            cite = line.change.cite if line.change else None
        cites[line.line] = cite
    return [list(group) for _, group in groupby(lines, lambda line: cites[line.line])]


def _rows(blame: Blame, width: int) -> Iterator[str]:
    digits = len(str(blame.lines[-1].line))
    seen: set[str] = set()
    for group in _groups(blame.lines):
        change = group[0].change
        yield from _heading(change, width, is_repeat=bool(change and change.cite in seen))
        seen.update([change.cite] if change else [])
        for line in group:
            margin = styled(f"  {line.line:>{digits}} {'│' if line.change else '┆'}", "dim")
            yield f"{margin} {printable(line.text.translate(_PICTURES)).expandtabs(4)}".rstrip()
        yield ""
    traced = [line.change for line in blame.lines if line.change]
    total = f"{len(traced):,} of {counted(len(blame.lines), 'line')} traced"
    if traced:
        yield styled(f"{total} to {counted(len(seen), 'change')}.", "dim")
        yield styled(f"A change: recall diff {traced[0].cite}\nIts conversation: recall show {traced[0].cite}", "dim")
    else:
        yield styled(f"{total}.", "dim")


def print_blame(blame: Blame) -> None:
    if not blame.lines:
        print("The file is empty.")
    elif sys.stdout.isatty():
        width = min(max(shutil.get_terminal_size().columns, 40), 120)
        show_in_pager("\n".join(_rows(blame, width)) + "\n")
    else:
        print("\n".join(_rows(blame, 80)))
