"""The commits that a command's output reports."""

import re

from recall.model.session import TranscriptEntry

_SHORT_COMMITTING = re.compile(r"\bgit (?:am|ci)\b")
# A line feed is found six times as fast as `^`, which is tried at every character.
_REPORT = re.compile(r"\n\[[^\]\n]{1,200}? ([0-9a-f]{7,64})\] (.*?)\r?$", re.MULTILINE)


def is_committing(script: str) -> bool:
    """A command that only prints an old log has made none of the commits in it."""
    # Every command is asked this, and one pattern for all the words is several times as slow.
    if "commit" in script or "cherry-pick" in script or "revert" in script or "merge" in script or "rebase" in script:
        return True
    return "git " in script and _SHORT_COMMITTING.search(script) is not None


def may_commit(entry: TranscriptEntry | None) -> bool:
    return entry is not None and entry.kind == "command" and is_committing(entry.text)


def commits_in(output: str) -> list[str]:
    """Each as its hash and its subject, from Git's line `[main 1a2b3c4] Subject`."""
    return [f"{digest} {subject}" for digest, subject in _REPORT.findall("\n" + output)]
