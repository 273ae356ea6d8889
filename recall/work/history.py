"""One file's changes, in every session."""

from recall.index.read.files import sessions_touching
from recall.index.read.reader import Reader
from recall.system.folders import absolute_path
from recall.work.steps import Step, steps_in


def file_history(reader: Reader, typed: str, cwd: str) -> list[Step]:
    """Oldest first, with those that failed. A fork's copy of a change counts once."""
    path = absolute_path(typed, reader.config.environment, cwd)
    rows = map(reader.row, sessions_touching(reader, path))
    steps = [step for row in rows for step in steps_in(row, reader.entries(row.id))]
    own = [step for step in steps if path in (step.change.path, step.change.moved_to) and not step.entry.copied]
    return sorted(own, key=lambda step: step.entry.at)
