"""Text that holds words without discussing them: addresses, paths, pasted logs or code, and announcements."""

import re

from recall.model.session import TranscriptEntry

Stretch = tuple[int, int]
_SHORT_REPLY = 200
_INTENTIONS = ("Let me ", "Now let me ", "Now I'll ", "I'll help ", "I'll start ")

# It has two slashes, or one and a file's extension, so `read/write` stays prose.
_ADDRESS = r"(?<![^\s(\[`'\"])[^\s/\\(\[`'\"]*[/\\][^\s/\\]*(?:[/\\]|\.[a-z]{1,5}\b)[^\s)\]`'\"]*"
_FENCED = r"```[^\n`]*\n(?s:.*?)(?:\n[ \t]*```|\Z)"
_DIFF = r"(?m)^(?:diff --git |@@ -\d).*(?:\n+(?:[-+ @]|index ).*)*"
_LOG_LINE = r"""(?mx)^[ \t]*(?:
    \[?\d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d: | \[?\d\d:\d\d:\d\d | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b
    | at\ .*:\d+\)?$ | File\ " | npm\ (?:ERR|WARN) | [\w./-]+\.\w+:\d+ | [{\[]*"[\w-]+":
).*"""


def announces(entry: TranscriptEntry) -> bool:
    """Whether this is a reply such as "Now let me update the filter:", which leads up to a tool call."""
    if entry.kind != "assistant" or len(entry.text) > _SHORT_REPLY:
        return False
    return entry.text.rstrip().endswith(":") or entry.text.startswith(_INTENTIONS)


def asides(text: str) -> list[Stretch]:
    """The stretches that nobody wrote as a sentence. They are in order, and do not overlap."""
    patterns = [_ADDRESS] if "/" in text or "\\" in text else []
    # Each pattern is compiled only once a text may need it, to keep a search quick.
    patterns += [pattern for sign, pattern in (("\n", _LOG_LINE), ("```", _FENCED), ("@@ -", _DIFF)) if sign in text]
    found: list[Stretch] = []
    for start, end in sorted(match.span() for pattern in patterns for match in re.finditer(pattern, text)):
        if found and start <= found[-1][1]:
            found[-1] = (found[-1][0], max(end, found[-1][1]))
        else:
            found.append((start, end))
    return found
