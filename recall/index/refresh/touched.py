"""Which files a session read and changed."""

from collections import Counter

from recall.model.session import Turn


def files_touched(turns: list[Turn]) -> list[tuple[str, int, int]]:
    """Each path with its reads and changes, the most changed first. A failed edit counts as neither."""
    reads = Counter[str]()
    listed = Counter[str]()  # A copy of version 1, or an index without patches, has only the `file` entries.
    patched = Counter[str]()
    for turn in turns:
        for entry in turn:
            if entry.change:
                for path in filter(None, (entry.change.path, entry.change.moved_to)):
                    patched[path] += entry.change.applied and not entry.copied
            elif entry.kind == "file" and not entry.copied:
                is_read = not entry.changed and entry.status != "failed"
                reads[entry.text] += is_read
                listed[entry.text] += entry.changed
    counts = [(path, reads[path], max(listed[path], patched[path])) for path in {*reads, *patched}]
    return sorted(counts, key=lambda item: (-item[2], -item[1], item[0]))
