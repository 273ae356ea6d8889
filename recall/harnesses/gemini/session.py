"""From a session's files to its transcript."""

import os
import re
from contextlib import suppress
from hashlib import sha256

from recall.harnesses.gemini.calls import add_call
from recall.harnesses.gemini.log import Line, Log
from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.folders import spelt_out
from recall.harnesses.kit.records import decode_any, field, read_optional, string
from recall.harnesses.kit.times import from_iso
from recall.model.session import Transcript
from recall.model.sources import Reading, Source
from recall.system.files import read_regular
from recall.system.paths import is_windows_path

_INJECTED_TAGS = ("session_context", "loaded_context", "hook_context")
_CANNED = (
    *("Got it. Thanks for the additional context!", "Got it. Thanks for the context!", "System: Please continue."),
    *("This is the Gemini CLI. We are setting up", "Here is the user's editor context as"),
    "Here is a summary of changes in the user's editor context",
)
_TYPED_COMMAND = r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the [^`]*```\n(.*)\n```"


def _project_folder(project: str, project_list: str, log: Log) -> str:
    """The name of a project's folder is a lossy slug, or a hash that only a known path can be tried against."""
    with suppress(OSError):
        return read_regular(f"{project}/.project_root").decode("utf-8-sig", "replace").strip()
    listed = field(read_optional(project_list), "projects")
    slugs = listed if isinstance(listed, dict) else {}
    paths = set(slugs)
    for call in (call for message in log.messages.values() for call in message.tool_calls or ()):
        arguments = decode_any(call.args)
        for key in ("file_path", "absolute_path", "dir_path", "path"):
            path = string(arguments, key)[:4096]
            separator = "\\" if is_windows_path(path) and "\\" in path else "/"
            names = path.split(separator)
            paths.update(separator.join(names[:end]) for end in range(2, len(names) + 1))
    name = os.path.basename(project)
    hashes = (name, log.header.project_hash)
    fitting = (path for path in paths if slugs.get(path) == name or sha256(path.encode()).hexdigest() in hashes)
    return min(fitting, default="")


def _reply(conversation: Conversation, message: Line, at: int) -> None:
    if "reasoning" in conversation.deep and isinstance(thoughts := decode_any(message.thoughts), list):
        for thought in thoughts:
            conversation.say("reasoning", f"{string(thought, 'subject')}\n{string(thought, 'description')}".strip(), at)
    conversation.say("assistant", message.text, at)
    for call in message.tool_calls or ():
        add_call(conversation, call, at)
    conversation.use_model(message.model)
    if used := message.tokens:
        conversation.spend(
            at, message.model or "", used.input - used.cached, used.output + used.thoughts, used.cached, 0
        )


def _tell(conversation: Conversation, message: Line) -> None:
    at = from_iso(message.timestamp)
    text = message.text
    if message.type not in ("user", "gemini") or (text.startswith(_CANNED) and not message.model):
        return
    if message.type == "gemini":
        _reply(conversation, message, at)
    elif message.is_summary:
        conversation.say("summary", text, at)
    elif typed := re.match(_TYPED_COMMAND, text):
        conversation.command(message.id, "shell", typed[1], at)
        conversation.result(message.id, typed[2], at, failed=False, conclusive=False)
    else:
        hint = re.match(r"(?s)User steering update:\n<user_input>\n(.*)\n</user_input>", text)
        conversation.prompt(hint[1] if hint else text, at, _INJECTED_TAGS)


def read_session(harness: str, source: Source, project_list: str, deep: frozenset[str]) -> Reading:
    conversation = Conversation(deep)
    conversation.work.plan_file = re.compile(r"/\.gemini/tmp/.*/plans/[^/]+\.md$")
    log = Log(conversation.records)
    for path in source.paths:
        if path.endswith(".jsonl"):
            for line in log.records.lines(path, log.shape):
                log.feed(line)
        elif document := log.records.decode(log.shape, read_regular(path), "the document"):
            log.feed(document)
    log.mark_copies(confirmed=False)
    if not log.messages:
        return conversation.nothing(recognised=bool(log.header.session_id) or not source.size)
    path = source.paths[0]
    project, _, below = path.rpartition("/chats/")
    parent = spelt_out(os.path.dirname(below))
    conversation.cwd = _project_folder(project, project_list, log)
    for key, message in log.messages.items():
        start = len(conversation.entries)
        if key not in log.copies:
            _tell(conversation, message)
        if key in log.abandoned:
            conversation.abandon(start)
    transcript = Transcript(
        harness=harness,
        id=log.header.session_id or spelt_out(os.path.splitext(os.path.basename(path))[0]),
        title="" if parent else log.title,  # A subagent's is its answer.
        cwd=conversation.cwd,
        parent_id=parent,
        relation="subagent" if parent else "",
        started_at=from_iso(log.header.start_time),
        source_path=path,
    )
    return conversation.finish(transcript)
