"""Output too large for the transcript, which Claude Code keeps in the session's `tool-results` folder."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from recall.harnesses.kit.conversation import text_of
from recall.harnesses.kit.folders import names_in
from recall.harnesses.kit.records import LINE_LIMIT, decode_any
from recall.system.files import open_regular
from recall.system.paths import real_path

_SAVED_TO = re.compile(r"saved to: [^\n]*?([^\n/\\\0]+?)\r?$", re.MULTILINE)
_NOTICE_CHARACTERS = 5000


def _session_folder(transcript: str) -> str:
    """A subagent shares the folder of its session."""
    folder, name = os.path.split(transcript)
    above, found, _ = f"{folder}/".rpartition("/subagents/")
    return above if found and name.startswith("agent-") else transcript.removesuffix(".jsonl")


def _folder_of(transcript: str) -> str:
    return f"{real_path(_session_folder(transcript))}/tool-results"


def _text_in(folder: str, name: str) -> str:
    path = f"{folder}/{name}"
    with suppress(OSError, ValueError):
        if real_path(path) == path:  # A link could lead anywhere.
            with open_regular(path) as file:
                data = file.read(LINE_LIMIT)
            blocks = text_of(decode_any(data)) if name.endswith(".json") else ""
            return blocks or data.decode(errors="replace")
    return ""


def spilled_output(transcript: str, notice: str) -> str:
    """Only the file's name is taken from the notice: the home may have moved, and a transcript can name any path."""
    saved = _SAVED_TO.search(notice[:_NOTICE_CHARACTERS])
    return _text_in(_folder_of(transcript), saved[1]) if saved else ""


def all_spilled_output(transcript: str) -> Iterator[str]:
    names = names_in(f"{_session_folder(transcript)}/tool-results")  # Most have none, and resolving links is slow.
    return (_text_in(_folder_of(transcript), name) for name in names)
