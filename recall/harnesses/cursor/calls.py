"""Cursor's tools. The editor and the CLI have their own names for them, and each has renamed them."""

from msgspec.structs import replace

from recall.harnesses.kit import tools
from recall.harnesses.kit.conversation import Answer, Conversation
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.own_calls import is_skill_file
from recall.harnesses.kit.proposals import edit_in_arguments, edits_in_patch
from recall.harnesses.kit.records import Json, decode_any, items, string

_SHELL = {"shell", "runterminalcmd", "runterminalcommand"}
_READING = {"read", "readfile"}
_WRITING = {"write", "edit", "editfile", "strreplace", "searchreplace", "multiedit", "multistrreplace"}
_DELETING = {"delete", "deletefile"}
_PATH_KEYS = (*tools.PATH_KEYS, "relativeWorkspacePath", "targetFile", "effectiveUri")


def kind_of(tool: str) -> str:
    """`read_file_v2` is `ReadFile`."""
    return tool.removesuffix("_v2").replace("_", "").lower()


def as_object(value: object, text_key: str) -> Json:
    """Arguments and results are objects, JSON in a string, or plain text, which is put under `text_key`."""
    if not isinstance(value, str):
        return value if isinstance(value, dict) else {}
    decoded = decode_any(value.encode()) if value.startswith("{") else None
    return decoded if isinstance(decoded, dict) else {text_key: value}


def _edits(kind: str, arguments: Json) -> list[Edit]:
    path = tools.argument(arguments, _PATH_KEYS)
    if kind == "applypatch":
        return edits_in_patch(tools.argument(arguments, tools.PATCH_KEYS)) or [Edit(path)]
    if kind in _DELETING:
        return [Edit(path, "delete")]
    if isinstance(arguments.get("contents"), str):
        return [Edit(path, "create", after=arguments["contents"])]
    return [replace(edit_in_arguments(arguments), path=path)]


def add_call(conversation: Conversation, call: str, tool: str, arguments: Json, at: int) -> list[Edit]:
    """Gives the edits that it proposes."""
    kind = kind_of(tool)
    conversation.calls[call] = tool
    if kind in _WRITING or kind in _DELETING or kind == "applypatch":
        edits = _edits(kind, arguments)
        conversation.propose(call, tool, edits, at)
        return edits
    if kind in _SHELL:
        conversation.command(call, tool, tools.script_of(arguments.get("command")), at)
    elif kind in _READING:
        if is_skill_file(path := tools.argument(arguments, _PATH_KEYS)):
            conversation.calls[call] = None
        else:
            conversation.say("file", conversation.absolute(path), at, tool)
    elif kind == "createplan":
        conversation.plan(call, tool, string(arguments, "plan"), at)
    elif kind == "callmcptool":
        name = f"mcp__{string(arguments, 'server').removeprefix('user-')}__{string(arguments, 'toolName')}"
        conversation.call(call, name, arguments.get("arguments"), at)
    elif tool.startswith(("mcp_recall_", "mcp-recall-", "mcp-user-recall-")):
        conversation.calls[call] = None
    elif kind not in ("task", "askquestion", "todowrite"):  # A task is its subagent's prompt.
        conversation.call(call, tool, arguments, at)
    return []


def add_answers(conversation: Conversation, tool: str, arguments: Json, result: object, at: int) -> None:
    questions = {string(question, "id"): question for question in items(arguments, "questions")}
    answers = []
    for answer in items(result, "answers"):
        question = questions.get(string(answer, "questionId"))
        chosen = [*items(answer, "selectedOptionIds"), string(answer, "selectedOptionId")]
        labels = [string(option, "label") for option in items(question, "options") if string(option, "id") in chosen]
        text = "\n".join(filter(None, [*labels, string(answer, "freeformText")]))
        answers.append(Answer(string(question, "prompt"), text))
    conversation.answer(answers, at, tool)


class Todos:
    """A call with `merge` names only the items that change, and may leave out their text."""

    def __init__(self) -> None:
        self._items: dict[str, tuple[str, str]] = {}

    def update(self, arguments: Json) -> list[tuple[str, str]]:
        if arguments.get("merge") is not True:
            self._items.clear()
        for todo in items(arguments, "todos"):
            name = string(todo, "id") or string(todo, "content")
            text, status = self._items.get(name, ("", ""))
            self._items[name] = string(todo, "content") or text, string(todo, "status") or status
        return list(self._items.values())
