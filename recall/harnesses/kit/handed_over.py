"""The record that `recall handoff` puts into a new session's first prompt, and how it is left out again.

Indexed, it would make the new session a second hit for all that the old one is found by.
"""

import re

from recall.model.session import Transcript

_OPENING = "<recall-handoff>"
_CLOSING = "</recall-handoff>"
_RECORD = rf"(?ms)^{_OPENING}\r?$(?:(?!{_OPENING}).)*?^{_CLOSING}"


def enclosed(record: str) -> str:
    """A tag that the record itself quotes is disarmed, so that it ends nothing."""
    disarmed = re.sub(r"(?i)<(?=\s*/?\s*recall-handoff)", "[", record)
    return f"{_OPENING}\n{disarmed}\n{_CLOSING}"


def leave_out_records(transcript: Transcript) -> None:
    """What stands around a record stays. So does a prompt that is nothing else, so that it keeps its number."""
    transcript.title = transcript.title.partition(_OPENING)[0]  # A harness may take the prompt's start for a title.
    for entry in transcript.entries:
        if entry.kind == "user" and _CLOSING in entry.text:
            entry.text = re.sub(_RECORD, "", entry.text).strip() or entry.text
