"""Apply recorded changes to a file's text."""

from collections.abc import Collection, Iterable, Iterator

from recall.index.read.steps import Step
from recall.text.diffs import Hunk, Patched, apply_hunks, fragments_of, read_hunks, replace_text


def written_whole(step: Step) -> str | None:
    """The new file, if the change's own hunks hold all of it."""
    hunks = read_hunks(step.entry.text)
    from_nothing = step.change.action == "create" and len(hunks) == 1 and not hunks[0].old
    if step.change.form == "whole" or from_nothing:
        return "".join(line for hunk in hunks for line in hunk.new)
    return None


def removed_whole(step: Step) -> str | None:
    """The old file, if the change is a deletion whose hunks hold it."""
    hunks = read_hunks(step.entry.text) if step.change.action == "delete" else []
    return "".join(line for hunk in hunks for line in hunk.old) if hunks else None


def apply_step(text: str, step: Step) -> Patched:
    """Whatever does not fit is left out. A deletion leaves the text, since that is what is to be recovered."""
    if (whole := written_whole(step)) is not None:
        return Patched(whole, True)
    if step.change.action == "delete":
        return Patched(text, removed_whole(step) in (None, text))
    hunks = read_hunks(step.entry.text)
    if step.change.form == "lines":
        return apply_hunks(text, hunks) or _apply_loosely(text, hunks)
    verified = True
    for hunk in hunks:
        patched = replace_text(text, *fragments_of(hunk), everywhere=step.change.form == "everywhere")
        text = patched.text if patched else text
        verified &= bool(patched and patched.verified)
    return Patched(text, verified)


def _apply_loosely(text: str, hunks: list[Hunk]) -> Patched:
    """Each hunk by itself, with less context if need be: something else has changed the lines around it."""
    for hunk in reversed(hunks):
        attempts = (apply_hunks(text, [narrowed]) for narrowed in _with_less_context(hunk))
        if patched := next(filter(None, attempts), None):
            text = patched.text
    return Patched(text, False)


def _with_less_context(hunk: Hunk) -> Iterator[Hunk]:
    changed = [number for number, line in enumerate(hunk.lines) if line[0] != " "]
    yield hunk
    for above, below in ((1, 1), (1, 0), (0, 1), (0, 0)) if changed else ():
        start = max(changed[0] - above, 0)
        offset = None if hunk.old_offset is None else hunk.old_offset + start
        narrowed = Hunk(hunk.lines[start : changed[-1] + 1 + below], offset, offset)
        if narrowed.old:
            yield narrowed


def with_whole_files(steps: Iterable[Step], paths: Collection[str]) -> Iterator[Step]:
    """One session's changes to these paths. One that `continues` gets the `before` that this stands for."""
    left: dict[str, str] = {}
    for step in steps:
        change = step.change
        if change.path not in paths:
            continue
        if change.applied:
            previous = left.pop(change.path, None)
            # A deletion `continues` also where its record shows nothing, so it is no proof of what the file held.
            if change.continues and change.action != "delete":
                change.before = previous
            before = previous if change.before is None else change.before
            if change.action != "delete" and (after := _left_by(step, before)) is not None:
                left[change.moved_to or change.path] = after
        yield step


def _left_by(step: Step, before: str | None) -> str | None:
    if before is None:
        return written_whole(step)
    patched = apply_step(before, step)
    return patched.text if patched.verified else None
