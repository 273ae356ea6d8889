"""Many changes as one patch for `git apply`, which takes all of a patch or nothing.

Git removes every old file before it writes any new one. So a file's changes all go under its last name, and a file
that ends up deleted has no other part.
"""

import os
from collections.abc import Sequence

from msgspec import Struct

from recall.archive.settings import masker_of
from recall.config import Config
from recall.index.read.steps import Step
from recall.projects.naming import is_under
from recall.system.files import read_regular
from recall.system.paths import resolved
from recall.system.same_paths import local_path
from recall.text.diffs import Hunk, compare, read_hunks
from recall.text.patches import file_patch, is_numbered
from recall.work.patching.rebasing import BOM, DoesNotApply, hunks_alone, replay, replay_all, text_before
from recall.work.paths import File, Locator

_LARGEST_FILE = 2_000_000


class Part(Struct):
    """What the patch has for one change."""

    step: Step
    text: str = ""
    obstacle: str = ""  # why it is left out


class _Track(Struct):
    """One file, from before the first change to after the last."""

    first_name: str | None  # None if the changes create it
    last_name: str | None  # None if they delete it
    parts: list[Part] = []


def _base(steps: Sequence[Step], files: Sequence[File], locator: Locator) -> File:
    """A file of the checkout that the patch is for: the caller's, else the session's, else the most changed."""

    def rank(file: File) -> tuple[bool, bool, bool, int]:
        root = file.place.root
        is_own = is_under(resolved(local_path(steps[0].row.cwd, file.environment)), root)
        is_callers = bool(locator.checkout_of(file.project))
        return bool(root), is_callers, is_own, sum(file.name_for(other) is not None for other in files)

    return max({file.place.root: file for file in files}.values(), key=rank)


def _is_patchable(name: str) -> bool:
    return "\0" not in name and {"", ".", "..", ".git"}.isdisjoint(name.split("/"))


def _tracks(parts: Sequence[Part], locator: Locator, base: File) -> list[_Track]:
    tracks = []
    present: dict[str, _Track] = {}
    for part in parts:
        row, _, change, _ = part.step
        name = base.name_for(locator.recorded(row, change.path))
        new_name = base.name_for(locator.recorded(row, change.moved_to or change.path))
        if not (name and new_name and _is_patchable(name) and _is_patchable(new_name)):
            part.obstacle = "the file is outside the checkout"
        elif new_name != name and new_name in present:
            part.obstacle = "it moves one changed file over another"
        else:
            if not (track := present.pop(name, None)):
                track = _Track(None if part.step.creates else name, name)
                tracks.append(track)
            track.parts.append(part)
            track.last_name = None if change.action == "delete" else new_name
            if track.last_name:
                present[track.last_name] = track
    return tracks


def _text_on_disk(config: Config, track: _Track, checkout: str) -> str | None:
    """The file before its changes, where the checkout can supply the lines, endings or BOM that the record lacks."""
    steps = [part.step for part in track.parts]
    is_complete = all(step.change.form == "lines" and is_numbered(read_hunks(step.entry.text)) for step in steps)
    for name in {track.last_name: None, track.first_name: None}:
        path = f"{checkout}/{name}"
        try:
            text = read_regular(path).decode() if name and os.path.getsize(path) <= _LARGEST_FILE else None
        except (OSError, ValueError):
            continue
        is_needed = text is not None and ("\r\n" in text or text.startswith(BOM) or not is_complete)
        if text and is_needed and masker_of(config).mask(text) == text:
            return text_before(steps, text)
    return None


def _advance(step: Step, text: str | None) -> tuple[list[Hunk], str | None]:
    """A change's hunks, and the text after it if that is known."""
    if text is None:
        return hunks_alone(step), None
    patched = replay(step, text)
    if step.change.doubt and not (patched and patched.verified and step.change.form != "whole"):
        raise DoesNotApply(step.change.doubt)
    if not patched:
        raise DoesNotApply("something else changed the file since the change before it")
    return compare(text, patched.text), patched.text


def _write_kept(track: _Track, text: str | None) -> None:
    name = track.first_name
    is_lost = False
    for part in track.parts:
        try:
            if is_lost:
                raise DoesNotApply("it builds on a change that is left out")
            hunks, text = _advance(part.step, text)
        except DoesNotApply as obstacle:
            part.obstacle = str(obstacle)
            is_lost = text is None
            continue
        if hunks or name != track.last_name:
            part.text = file_patch(name, track.last_name, hunks)
            name = track.last_name


def _write_deleted(track: _Track) -> None:
    *earlier, deletion = track.parts
    if track.first_name is None:
        return
    removed = "".join(line for hunk in read_hunks(deletion.step.entry.text) for line in hunk.old)
    original = replay_all([part.step for part in earlier], removed, backwards=True) if removed else None
    try:
        hunks_alone(deletion.step)
        if original is None:
            raise DoesNotApply("Git needs the text of a deleted file, which is not recorded")
        deletion.text = file_patch(track.first_name, None, compare(original, ""))
    except DoesNotApply as obstacle:
        for part in track.parts:
            part.obstacle = str(obstacle)


def build_patch(config: Config, steps: Sequence[Step], cwd: str) -> list[Part]:
    """A part for each change. One with neither text nor obstacle leaves no trace in the end."""
    parts = [Part(step, obstacle="" if step.change.applied else "it failed") for step in steps]
    applied = [part for part in parts if not part.obstacle]
    if not applied:
        return parts
    locator = Locator(config, cwd)
    base = _base(steps, [locator.recorded(part.step.row, part.step.change.path) for part in applied], locator)
    checkout = locator.checkout_of(base.project) or base.place.root
    tracks = _tracks(applied, locator, base)
    occupied = set()  # the names that stay taken, since the change that freed them is left out
    for track in tracks:
        if track.last_name is None:
            _write_deleted(track)
        elif track.last_name in occupied:
            for part in track.parts:
                part.obstacle = "it builds on a change that is left out"
        else:
            _write_kept(track, _text_on_disk(config, track, checkout) if track.first_name else "")
        if track.first_name and not any(part.text for part in track.parts):
            occupied.add(track.first_name)
    # A file gives up its name before another takes it.
    taken = {track.last_name for track in tracks if track.last_name and track.last_name != track.first_name}
    early = {id(part) for track in tracks if track.first_name in taken for part in track.parts}
    return sorted(parts, key=lambda part: id(part) not in early)
