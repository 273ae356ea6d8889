"""What a tool call proposes to do to files, read from its arguments."""

import re

from recall.harnesses.kit.edits import Edit, Replacement
from recall.harnesses.kit.records import Json, items, string
from recall.harnesses.kit.tools import PATH_KEYS, argument
from recall.text.diffs import read_hunks

_PAIRS = (("old_string", "new_string"), ("oldString", "newString"), ("oldText", "newText"))
_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to: (.+)\n?")
_PATCH_IN_SCRIPT = re.compile(r"\bapply_?patch\b[^\n]*?\s['\"]?(\*\*\* Begin Patch\n.*?\n\*\*\* End Patch)", re.DOTALL)


def _replacement(arguments: object) -> Replacement | None:
    if isinstance(arguments, dict):
        everywhere = (arguments.get("replace_all") or arguments.get("replaceAll")) is True
        for old, new in _PAIRS:
            if isinstance(arguments.get(old), str) and isinstance(arguments.get(new), str):
                return Replacement(arguments[old], arguments[new], everywhere)
    return None


def edit_in_arguments(arguments: Json) -> Edit:
    """Of a tool that writes one file. It is blank if the arguments have a shape that we do not know."""
    path = argument(arguments, PATH_KEYS)
    if isinstance(arguments.get("content"), str):
        return Edit(path, "create", after=arguments["content"])
    pieces = [piece for item in [arguments, *items(arguments, "edits")] if (piece := _replacement(item))]
    if len(pieces) == 1 and not pieces[0].old:
        return Edit(path, "create", after=pieces[0].new)
    if cell := string(arguments, "new_source"):
        return Edit(path, replacements=[Replacement("", cell)], doubt="only the text of a notebook's cell is recorded")
    return Edit(path, replacements=pieces)


def _section_edit(verb: str, path: str, body: str) -> Edit:
    if verb == "Delete":
        return Edit(path, "delete")
    if verb == "Add":
        return Edit(path, "create", after="".join(line[1:] + "\n" for line in body.split("\n") if line[:1] == "+"))
    move = _MOVE.match(body)
    hunks = read_hunks("@@\n" + body[move.end() if move else 0 :].rstrip("\n"))
    return Edit(path, "move", move[1].strip(), hunks=hunks) if move else Edit(path, hunks=hunks)


def edits_in_patch(patch: str) -> list[Edit]:
    """Of a patch in Codex's syntax, which other harnesses have taken up. Its hunks have no line numbers."""
    _, *parts = _SECTION.split(patch.partition("\n*** End Patch")[0])
    sections = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return [_section_edit(verb, path.strip(), body) for verb, path, body in sections]


def edits_in_script(script: str) -> list[Edit]:
    """Of the patches that a shell command hands to `apply_patch`."""
    if "*** Begin Patch" not in script:
        return []
    return [edit for patch in _PATCH_IN_SCRIPT.findall(script) for edit in edits_in_patch(patch)]
