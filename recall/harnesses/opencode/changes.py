"""What the result of an OpenCode tool says of the files that it changed."""

from collections.abc import Sequence

from msgspec.structs import replace

from recall.harnesses.kit import tools
from recall.harnesses.kit.conversation import text_of
from recall.harnesses.kit.edits import Edit, Replacement
from recall.harnesses.kit.proposals import edit_in_arguments, edit_in_diff, edits_in_patch
from recall.harnesses.kit.records import Json, decode_any, field, string
from recall.harnesses.opencode.margins import margin_from_call, margin_from_views, with_margin
from recall.harnesses.opencode.rows import ToolMetadata, ToolState
from recall.text.diffs import Hunk, read_hunks


def recorded_edits(tool: str, state: ToolState, views: Sequence[ToolState]) -> list[Edit]:
    """Under the paths that the call proposed. A file that is left out keeps its proposal.

    `views` are the earlier calls that read or wrote the file which this one names.
    """
    arguments = state.input if isinstance(state.input, dict) else {}
    metadata = state.metadata or ToolMetadata()
    if tool in tools.PATCH_TOOLS:
        proposed = edits_in_patch(tools.argument(arguments, tools.PATCH_KEYS))
        files = decode_any(metadata.files)
        if isinstance(files, list) and len(files) == len(proposed):  # They are in the order of the patch.
            return [_patched(edit, file) for edit, file in zip(proposed, files, strict=True)]
    elif tool == "write":
        if metadata.exists is True or text_of(state.content).startswith("Wrote file"):
            return [replace(edit_in_arguments(arguments), action="modify")]
    elif tool in tools.WRITING_TOOLS:
        return [_edited(edit_in_arguments(arguments), metadata, views)]
    return []


def _with_whole_files(proposed: Edit, record: object) -> Edit | None:
    """Up to 1.2 a record has the file as it was before and after."""
    before, after = field(record, "before"), field(record, "after")
    if isinstance(before, str) and isinstance(after, str) and proposed.action != "create":
        return replace(proposed, before=before, after=None if proposed.action == "delete" else after)
    return None


def _patched(proposed: Edit, record: Json) -> Edit:
    """The proposal tells the action, since 2.x calls a move `modified`."""
    if whole := _with_whole_files(proposed, record):
        return whole
    diff = field(record, "patch")
    if proposed.action == "create" or diff is None:
        return proposed
    if proposed.action == "delete":
        hunks = read_hunks(string(diff))
        return replace(proposed, before="".join(hunks[0].old)) if len(hunks) == 1 else proposed
    added = [line[1:-1] for hunk in proposed.hunks for line in hunk.lines if line[0] == "+"]
    old = [line[:-1] for hunk in proposed.hunks for line in hunk.old]
    edit = edit_in_diff(proposed.path, diff, proposed.moved_to)
    return _indented(edit, added, old, ()) or edit


def _edited(proposed: Edit, metadata: ToolMetadata, views: Sequence[ToolState]) -> Edit:
    filediff = decode_any(metadata.filediff)
    if whole := _with_whole_files(proposed, filediff):
        return whole
    if proposed.action == "create":
        return proposed
    if (files := decode_any(metadata.files)) and isinstance(files, list):  # 2.x, whose diff is true to the letter
        return edit_in_diff(proposed.path, field(files[0], "patch"))
    diff = field(filediff, "patch") or decode_any(metadata.diff)
    if diff is None:
        return proposed
    edit = edit_in_diff(proposed.path, diff)
    if not edit.hunks or len(proposed.replacements) != 1:
        return edit
    [piece] = proposed.replacements
    if indented := _indented(edit, _line_starts(piece.new), _line_starts(piece.old), views):
        return indented
    return edit if edit.hunks[0].old_offset == 0 else replace(proposed, replacements=[_widened(piece, edit.hunks)])


def _line_starts(piece: str) -> list[str]:
    """A piece may begin within a line, so its first line counts only if it is indented."""
    lines = piece.replace("\r\n", "\n").split("\n")
    return lines if piece.startswith(("  ", "\t")) else lines[1:]


def _widened(piece: Replacement, hunks: Sequence[Hunk]) -> Replacement:
    """A piece of one line grows to all of that line but its indentation, which the record does not tell."""
    changed = [line for hunk in hunks for line in hunk.lines if line[0] != " "]
    if [line[0] for line in changed] == ["-", "+"]:
        old, new = (line[1:].removesuffix("\n") for line in changed)
        if old.replace(piece.old, piece.new) == new:
            return Replacement(old, new) if piece.old in old and not piece.everywhere else piece
    return piece


def _indented(edit: Edit, new: list[str], old: list[str], views: Sequence[ToolState]) -> Edit | None:
    """With the indentation that its diff lost, if that can be told. The call spelt out the lines `new` and `old`."""
    margin = margin_from_call(new, [line for hunk in edit.hunks for line in hunk.new])
    if margin is None:
        margin = margin_from_call(old, [line for hunk in edit.hunks for line in hunk.old])
    if margin is None:
        margin = margin_from_views(views, edit.hunks)
    if margin is None:
        return None
    if margin and any(line.isspace() for line in new):
        edit = replace(edit, doubt="OpenCode's diff does not show the spaces on blank lines")
    return replace(edit, hunks=with_margin(edit.hunks, margin))
