"""Write the reference from the command line's own definitions: `make docs`."""

import inspect
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from typer.core import TyperArgument, TyperOption

from recall.cli.app import build
from recall.cli.parsing.flags import FILTER_FLAGS, SEARCH_FLAGS, SETTING_FLAGS
from recall.cli.parsing.table import COMMANDS

INTRODUCTION = """# Reference

Generated from the command line by `make docs`; edit the help texts, not this file. `recall COMMAND --help` prints the
same. A first argument that is not a command is a query, as is everything after `--`.
"""
# Flags that several commands share are listed once.
GROUPS = {
    "Search options": [flag.name for field, flag in SEARCH_FLAGS.items() if field not in FILTER_FLAGS],
    "Session filters": [flag.name for flag in FILTER_FLAGS.values()],
    "Settings": [flag.name for flag in SETTING_FLAGS.values()],
}


def prose(text: str | None) -> str:
    """Markdown would take `<name>` for a tag, except in code."""
    return re.sub(r"(`[^`]*`)|<", lambda found: found[1] or "&lt;", inspect.cleandoc(text or ""))


def table(heading: str, rows: Iterable[tuple[str, str]]) -> list[str]:
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    lines = [f"| {heading} | Meaning |", "|---|---|", *(f"| {name} | {text} |" for name, text in cells)]
    return ["\n".join(lines)] if cells else []


def link(title: str, text: str) -> str:
    return f"[{text}](#{title.lower().replace(' ', '-')})"


def placeholder(parameter: TyperArgument | TyperOption) -> str:
    name = (parameter.metavar or parameter.name or "").upper()
    return name[1:-1] if name.startswith("[") and name.endswith("]") else name


def usage(argument: TyperArgument) -> str:
    name = placeholder(argument).rstrip(".") + ("..." if argument.nargs == -1 else "")
    return name if argument.required else f"[{name}]"


def row(parameter: TyperArgument | TyperOption) -> tuple[str, str]:
    if isinstance(parameter, TyperArgument):
        return f"`{placeholder(parameter)}`", prose(parameter.help)
    value = "" if parameter.is_flag else f" {placeholder(parameter)}"
    default = f" Default: {parameter.default}." if parameter.default and not parameter.is_flag else ""
    return f"`{', '.join(parameter.opts)}{value}`", prose(parameter.help) + default


def reference() -> str:
    application = build(COMMANDS)
    shared = {parameter.opts[0]: parameter for parameter in application.commands["search"].params}
    summaries = []
    pages = []
    for name, command in application.commands.items():
        own = {parameter.opts[0]: parameter for parameter in command.params if not parameter.hidden}
        groups = [title for title, flags in GROUPS.items() if own.keys() >= set(flags)]
        grouped = {flag for title in groups for flag in GROUPS[title]}
        arguments = [usage(parameter) for parameter in own.values() if isinstance(parameter, TyperArgument)]
        text = prose(command.help)
        summaries.append((link(name, f"`{name}`"), re.split(r"(?<=\.)\s", text)[0]))
        pages += [f"### {name}", f"`{' '.join(['recall', name, *arguments])}`", text]
        pages += table("Argument", (row(parameter) for flag, parameter in own.items() if flag not in grouped))
        if groups:
            pages.append(f"Also takes: {', '.join(link(title, title.lower()) for title in groups)}.")
    parts = [INTRODUCTION.strip(), *table("Command", summaries), "## Shared flags"]
    for title, flags in GROUPS.items():
        parts += [f"### {title}", *table("Flag", (row(shared[flag]) for flag in flags))]
    return "\n\n".join([*parts, "## Commands", *pages]) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference(), encoding="utf-8")
