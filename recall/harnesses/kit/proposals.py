"""What a tool call proposes to do to files, read from its arguments, and what a diff in its result says it did."""

import posixpath
import re

from msgspec.structs import replace

from recall.harnesses.kit.edits import Edit, Replacement
from recall.harnesses.kit.records import Json, items, string
from recall.harnesses.kit.tools import PATH_KEYS, argument
from recall.system.paths import joined
from recall.text.diffs import Hunk, read_hunks

_PAIRS = (("old_string", "new_string"), ("oldString", "newString"), ("oldText", "newText"), ("old_str", "new_str"))
_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to: (.+)\n?")
_PATCH_IN_SCRIPT = re.compile(r"(\*\*\* Begin Patch\n.*?\n\*\*\* End Patch)", re.DOTALL)
# The command that takes a patch: on the line before a here-document, or up to the quote that opens an argument.
_PATCH_COMMAND = re.compile(r"(?:^|[;&|(])\s*(?:\S*/)?apply_?patch\b(?:[^\n]*\n|\s+(?P<quote>['\"]))\Z")
_LITERAL_DOCUMENT = re.compile(r"<<-?\s*['\"\\]")
_EXPANDED = re.compile(r"[$`]|\\[\\\n\"]")
_SUBSHELL = re.compile(r"\([^()]*\)")
_CD = re.compile(r"""(?:^|[;&(])[ \t]*cd[ \t]+(?:'([^'\n]*)'|"([^"\n]*)"|((?:\\.|[^\s;&|)])+))""", re.MULTILINE)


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
    if isinstance(content := arguments.get("content", arguments.get("file_text")), str):
        return Edit(path, "create", after=content)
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


def in_folder(folder: str, edit: Edit) -> Edit:
    """The edit of a command that ran in another folder than the session's."""

    def located(path: str) -> str:
        return joined(folder, path) if folder and path else path

    return replace(edit, path=located(edit.path), moved_to=located(edit.moved_to))


def _folder_after(commands: str, folder: str) -> str:
    for single_quoted, double_quoted, bare in _CD.findall(_SUBSHELL.sub("", commands)):
        target = single_quoted or double_quoted or bare.replace("\\", "")
        folder = target if target.startswith("~") else posixpath.join(folder, target)
    return folder


def edits_in_script(script: str, folder: str = "") -> list[Edit]:
    """Of the patches that a shell command, started in `folder`, hands to `apply_patch`."""
    if "*** Begin Patch" not in script:
        return []
    edits = []
    commands = ""  # all so far, without the patches
    parts = _PATCH_IN_SCRIPT.split(script)
    for lead, patch in zip(parts[::2], parts[1::2], strict=False):
        commands += lead
        line = lead[lead.rfind("\n", 0, -1) + 1 :]
        if not (command := _PATCH_COMMAND.search(line)):
            continue
        is_literal = command["quote"] == "'" or _LITERAL_DOCUMENT.search(line)
        doubt = "" if is_literal or not _EXPANDED.search(patch) else "the shell may have expanded part of the patch"
        text = patch.replace("'\\''", "'").replace("'\"'\"'", "'") if command["quote"] == "'" else patch
        here = _folder_after(commands, folder)
        edits += [replace(in_folder(here, edit), doubt=doubt) for edit in edits_in_patch(text)]
    return edits


def edit_in_diff(path: str, diff: object, moved_to: str = "") -> Edit:
    """From a result's unified diff of one file. It is blank if that is damaged."""
    if not isinstance(diff, str):
        return Edit(path)
    hunks = read_hunks(diff.rstrip("\n"))
    if not hunks and not all(line.startswith(("Index: ", "===", "--- ", "+++ ")) for line in diff.splitlines()):
        return Edit(path)
    if moved_to:
        return Edit(path, "move", moved_to, hunks=hunks)
    return Edit(path, hunks=hunks or [Hunk([], 0, 0)])  # An edit may leave a file as it was.
