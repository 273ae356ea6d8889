"""Turn a change into hunks that Git can place, with the help of the file's text where that is known."""

from collections.abc import Sequence

from recall.index.read.steps import Step
from recall.text.diffs import Hunk, Patched, apply_hunks, fragments_of, read_hunks, replace_text
from recall.text.masking import MARK
from recall.text.patches import is_numbered

BOM = "\ufeff"
_OPPOSITE = {"+": "-", "-": "+", " ": " "}


class DoesNotApply(Exception):
    """Its text says why."""


def _reversed(hunk: Hunk) -> Hunk:
    return Hunk([_OPPOSITE[line[0]] + line[1:] for line in hunk.lines], hunk.new_offset, hunk.old_offset)


def replay(step: Step, text: str, *, backwards: bool = False) -> Patched | None:
    """The text after the change, or before it. None if the change does not fit."""
    hunks = read_hunks(step.entry.text)
    form = step.change.form
    if form == "whole":
        return None if backwards else Patched("".join(line for hunk in hunks for line in hunk.new), True)
    if text.startswith(BOM) and BOM not in step.entry.text:  # Some harnesses keep it, but out of their records.
        patched = replay(step, text.lstrip(BOM), backwards=backwards)
        return patched and Patched(BOM + patched.text, patched.verified)
    if backwards:
        hunks = [_reversed(hunk) for hunk in hunks]
    if form == "lines":
        return apply_hunks(text, hunks)
    verified = True
    for hunk in hunks[::-1] if backwards else hunks:
        if not (patched := replace_text(text, *fragments_of(hunk), everywhere=form == "everywhere")):
            return None
        text = patched.text
        verified &= patched.verified
    return Patched(text, verified)


def replay_all(steps: Sequence[Step], text: str, *, backwards: bool) -> str | None:
    """None unless each change fits beyond doubt."""
    for step in steps[::-1] if backwards else steps:
        patched = replay(step, text, backwards=backwards)
        if not patched or not patched.verified:
            return None
        text = patched.text
    return text


def text_before(steps: Sequence[Step], on_disk: str) -> str | None:
    """The file before these changes, if the disk has it just before or just after them."""
    candidates = [replay_all(steps, on_disk, backwards=True)]
    if replay_all(steps, on_disk, backwards=False) is not None:
        candidates.append(on_disk)
    # Both fit where one side of a change holds the other, and the wrong guess then has the difference twice.
    return min((text for text in candidates if text is not None), key=len, default=None)


def _whole_lines(fragment: Hunk) -> Hunk:
    """A piece of text may start and end within a line, so only its inner lines are certain."""
    if fragment.lines[0][0] != " " or fragment.lines[-1][0] != " " or len(fragment.lines) < 3:
        raise DoesNotApply("only the replaced text is recorded, not the lines around it")
    return Hunk(fragment.lines[1:-1])


def hunks_alone(step: Step) -> list[Hunk]:
    """The hunks, if Git can place them though the rest of the file is unknown."""
    change = step.change
    hunks = read_hunks(step.entry.text)
    if change.doubt:
        raise DoesNotApply(change.doubt)
    if change.form == "whole":
        raise DoesNotApply("what the file held before is not recorded")
    if change.form == "everywhere":
        raise DoesNotApply("the places of the replaced text are not recorded")
    if any(MARK in line for hunk in hunks for line in hunk.old):
        raise DoesNotApply("a secret in its old lines is masked")
    if change.form == "fragment":
        if len(hunks) > 1:
            raise DoesNotApply("the order of its pieces in the file is not recorded")
        hunks = [_whole_lines(hunk) for hunk in hunks]
    # Git takes a hunk that ends without context for the end of the file.
    if not is_numbered(hunks) and any(hunk.lines[-1][0] != " " for hunk in hunks):
        raise DoesNotApply("neither line numbers nor the lines that follow are recorded")
    return [hunk for hunk in hunks if hunk.old != hunk.new]
