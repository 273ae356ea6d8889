"""Which entries tell a session's story. Briefs, digests and the list of sessions all choose by these functions.

Each takes entries in order: those of a whole session, or of a part such as one day.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recall.model.session import TranscriptEntry, Turn
from recall.model.todos import unfinished
from recall.text.remarks import (
    claims_success,
    is_built_in,
    is_chatter,
    is_question,
    is_request,
    is_small_talk,
    reports_result,
    without_cheer,
)
from recall.text.terminal import one_line

Entries = Sequence[TranscriptEntry]
_ASIDE = 500  # characters of an answer that needed no tool, below which it does not replace a report of work


class Choice(NamedTuple):
    """A text, and the entry to cite for it."""

    entry: TranscriptEntry
    text: str


def standing(entries: Entries) -> Entries:
    """What the session itself did and did not take back, or everything if that is nothing."""
    own = [entry for entry in entries if not entry.abandoned and not entry.copied]
    return own if any(entry.kind not in ("title", "summary") for entry in own) else entries


def requests(entries: Entries) -> list[TranscriptEntry]:
    """The prompts that say what is wanted."""
    return [entry for entry in entries if entry.kind == "user" and is_request(entry.text)]


def first_request(entries: Entries) -> TranscriptEntry | None:
    return next((entry for entry in entries if entry.kind == "user" and is_request(entry.text)), None)


def _is_action(entry: TranscriptEntry) -> bool:
    return entry.kind in ("command", "file", "patch")


def _turns_backwards(entries: Entries) -> Iterator[Turn]:
    end = len(entries)
    for start in reversed(range(end)):
        if entries[start].kind == "user" or not start:
            yield list(entries[start:end])
            end = start


def _result_of(turn: Turn) -> TranscriptEntry | None:
    """A reply after which the work went on is a remark on the way, unless it says that something is done."""
    actions = 0
    for entry in reversed(turn):
        actions += _is_action(entry)
        went_on = actions > 1  # One may be a command that the user typed afterwards.
        if entry.kind == "assistant" and reports_result(entry.text) and (not went_on or claims_success(entry.text)):
            return entry
    return None


def _is_aside(turn: Turn, result: TranscriptEntry) -> bool:
    """A short answer that changed nothing: to a question that needed no tool, or to no request at all."""
    prompt = turn[0]
    if prompt.kind != "user" or len(result.text) >= _ASIDE or any(entry.changed for entry in turn):
        return False
    if is_request(prompt.text):
        return is_question(prompt.text) and not any(map(_is_action, turn))
    return not claims_success(result.text)


def passing_questions(entries: Entries) -> list[TranscriptEntry]:
    """The requests that a short answer settled, without a tool."""
    answered = ((turn, _result_of(turn)) for turn in _turns_backwards(entries))
    return [turn[0] for turn, result in answered if result and _is_aside(turn, result) and is_request(turn[0].text)]


def last_result(entries: Entries) -> TranscriptEntry | None:
    """The last reply that reports a result. An aside, or a remark on the way, counts only for want of one."""
    aside = None
    for turn in _turns_backwards(entries):
        if not (result := _result_of(turn)):
            continue
        if _is_aside(turn, result):
            aside = aside or result
        elif not aside or any(map(_is_action, turn)):
            return result
    remarks = (entry for entry in reversed(entries) if entry.kind == "assistant" and reports_result(entry.text))
    return aside or next(remarks, None)


def _goes_ahead(turn: Turn) -> bool:
    only_chat = any(entry.kind == "assistant" and is_small_talk(entry.text) for entry in turn[1:2])
    return is_chatter(turn[0].text) and not only_chat and any(map(_is_action, turn))


def unanswered_request(entries: Entries) -> TranscriptEntry | None:
    """The last request, or a go-ahead that set the agent to work, if no reply after it reports a result."""
    for turn in _turns_backwards(entries):
        if _result_of(turn):
            return None
        if turn[0].kind == "user" and (is_request(turn[0].text) or _goes_ahead(turn)):
            return turn[0]
    return None


def open_todos(entries: Entries) -> list[Choice]:
    """The unfinished items of the last list."""
    last = next((entry for entry in reversed(entries) if entry.kind == "todo"), None)
    return [Choice(last, text) for text in unfinished(last.text)] if last else []


def changed_files(entries: Entries) -> list[Choice]:
    """A path for each applied change, so paths repeat. Where patches were not kept, the `file` entries tell."""
    applied = [(entry, entry.change) for entry in entries if entry.change and entry.change.applied]
    patched = [Choice(entry, path) for entry, change in applied for path in (change.path, change.moved_to) if path]
    known = {choice.text for choice in patched}
    listed = [Choice(entry, entry.text) for entry in entries if entry.kind == "file" and entry.changed]
    return patched + [choice for choice in listed if choice.text not in known]


def size_of_change(entry: TranscriptEntry) -> int:
    """The lines that it added and removed. A change whose patch was not kept counts as one."""
    lines = entry.text.splitlines() if entry.change else []
    return max(sum(line.startswith(("+", "-")) for line in lines), 1)


def opening(entries: Entries) -> TranscriptEntry | None:
    """The first request. A session that has none has at least a first prompt, such as "hello"."""
    prompts = (entry for entry in entries if entry.kind == "user" and not is_built_in(entry.text))
    return first_request(entries) or next(prompts, None)


def name_and_digest(title: str, entries: Entries) -> tuple[str, str]:
    """How a list shows a session: its name, and a line on what was asked and what came of it."""
    own = standing(entries)
    asked = first_request(own) or opening(entries)
    result = last_result(own)
    prompt = asked.text if asked else ""
    reply = without_cheer(result.text) if result else ""
    title = "" if is_built_in(title) else one_line(title)
    name = title or one_line(prompt, 80) or one_line(reply, 80) or "(no prompt)"
    digest = [one_line(prompt, 70) if title else "", one_line(reply, 110)]
    return name, " → ".join(filter(None, digest))
