"""What a failed call's output says."""

import re

from recall.text.terminal import without_escapes

_HEAD = 300  # characters, within which a harness says why it did not run a call
_LONGEST_LINE = 1000  # A longer one is minified code or data.
_REFUSAL = (
    r"(?i)\W*(?:\w*error: )?(?:the )?(?:user (?:doesn't want|does not want|rejected|denied|declined|refused)"
    r"|permission for this tool use was denied|[^\n]{0,80}\b(?:rejected|denied|declined) by (?:the )?user)"
)
_INTERRUPTION = (
    r"(?i)(?:\A|\n)\W*(?:(?:command|operation|tool execution) (?:was )?aborted"
    r"|aborted by user|(?:request )?interrupted by user)[^\n]*\Z"
)
_NOTHING_FOUND = r"(?:no tests (?:ran|collected)[^\n]*|= \d+ deselected in [^\n]*)\Z"
_NOISE = (
    r"(?i)\W*(?:(?:command|process) (?:exited|failed) with (?:exit )?code|(?:error: )?exit (?:code|status)|wall time"
    r"|chunk id|original token count|output:$|no output\W*$|$)"
    r"|> |npm (?:error|err!) (?:code|path|command|workspace|location)"
)
# The most telling first. Tracebacks end with their cause, and compilers start with it.
_SIGNS = (
    (r"^(?:FAILED|--- FAIL:|not ok) \S", 0),
    (r"^(?:E +)?[\w.]*(?:Error|Exception)(?: \[\w+\])?: \S", -1),
    (r"(?i)\b(?:error(?: ?\[[\w-]+\]| [A-Z]+\d+)?|fatal|panic): \S|panicked at|^\S+:\d+:\d+:? \S", 0),
    (r"(?i)\b[1-9]\d* (?:failed|failing|errors?)\b", -1),
    (r"(?i)error|exception|fail|fatal|denied|not found|no such|cannot|could not|timed out", -1),
)


def is_refusal(error: str) -> bool:
    """Whether the user did not let the call run."""
    return re.match(_REFUSAL, error[:_HEAD]) is not None


def is_interruption(error: str) -> bool:
    """Whether the user stopped the call, which says nothing of how it would have ended."""
    return re.search(_INTERRUPTION, error[-_HEAD:].rstrip()) is not None


def found_nothing(error: str) -> bool:
    """A test runner fails when it is asked for tests that do not exist."""
    return re.search(_NOTHING_FOUND, error[-_HEAD:].rstrip()) is not None and "error" not in error.lower()


def telling_line(error: str) -> str:
    """The line that names the cause. An exit status names none."""
    lines = [line.strip() for line in without_escapes(error).splitlines()]
    said = [line for line in lines if len(line) <= _LONGEST_LINE and not re.match(_NOISE, line)]
    for sign, which in _SIGNS:
        if found := [line for line in said if re.search(sign, line)]:
            return found[which]
    return said[-1] if said else "failed without a message"
