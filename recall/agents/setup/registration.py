"""The ways of registering that several harnesses share: server entries in JSON or TOML, command hooks and plugins."""

import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import orjson
import tomli_w

from recall.agents.setup.base import CALLER_ARGUMENT, HOOKS, MARK, FileEdit, OwnLaunch, Unsuitable, whole_file
from recall.agents.setup.jsonc import Document, Place
from recall.system.files import read_regular

SERVER = "recall"
# Each hook has the event that runs it, and the sources of that event.
_EVENTS = {
    "start": ("SessionStart", "startup|clear"),
    "prompt": ("UserPromptSubmit", ""),
    "compact": ("SessionStart", "compact"),
}
_HOOK_SECONDS = 5  # A hook keeps its own deadline. This one is for a machine too busy to start it.


def text_of(path: Path) -> str:
    """Empty if it cannot be read. That is reported when it comes to be edited."""
    try:
        return read_regular(path).decode("utf-8-sig")
    except (OSError, UnicodeError):
        return ""


def _is_our_server(entry: object) -> bool:
    if not isinstance(entry, Mapping):
        return False
    words: list[str] = []
    for part in filter(None, (entry.get("command"), entry.get("args"))):
        words += map(str, part if isinstance(part, list) else [part])
    return words[-1:] == ["mcp"] and any(Path(word).name.startswith("recall") for word in words)


def _merged(old: Any, fields: dict[str, Any], variables_key: str, launch: OwnLaunch) -> dict[str, Any]:
    """The fields to set. Variables that the user added to the entry stay."""
    if old is not None and not _is_our_server(old) and any(_field(old, key) != fields[key] for key in fields):
        raise Unsuitable(f"it has another server named {SERVER}: rename or remove that one")
    before = _field(old, variables_key)
    kept = {name: value for name, value in before.items() if name not in launch.recordable} if before else {}
    variables = kept | launch.variables
    return fields | ({variables_key: variables} if variables or before else {})


def _field(entry: object, key: str) -> Any:
    return entry.get(key) if isinstance(entry, Mapping) else None


def command_fields(launch: OwnLaunch) -> dict[str, Any]:
    return {"command": launch.program[0], "args": [*launch.program[1:], "mcp"]}


def _result(document: Document, original: str) -> str:
    """A file that we have emptied goes; one that we have not changed stays, whatever it holds."""
    if document.text.strip() == "{}":
        return original if original.strip() in ("", "{}") else ""
    return document.text if document.get([]) or "{" in original else original


def json_server(
    path: Path,
    table: Place,
    launch: OwnLaunch | None,
    fields: dict[str, Any],
    *,
    defaults: dict[str, Any],
    variables_key: str = "env",
    lenient: bool = False,
) -> FileEdit:
    """`defaults` go into a new entry only, so that the user can change them."""
    place = [*table, SERVER]

    def revise(text: str) -> str:
        document = Document(text, lenient=lenient)
        old = document.get(place)
        if launch is None:
            if _is_our_server(old):
                document.delete(place)
        elif old is None:
            document.set(place, _merged(old, fields, variables_key, launch) | defaults)
        else:
            for key, value in _merged(old, fields, variables_key, launch).items():
                document.set([*place, key], value)
        return _result(document, text)

    return FileEdit(path, revise)


def toml_server(path: Path, launch: OwnLaunch | None) -> FileEdit:
    """An entry under `[mcp_servers]`."""

    def revise(text: str) -> str:
        try:
            data = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise Unsuitable(f"it is not valid TOML: {error}") from error
        servers = data.pop("mcp_servers", {})
        if not isinstance(servers, dict):
            raise Unsuitable("mcp_servers is not a table")
        old = servers.pop(SERVER, None)
        if launch:
            new = (old or {}) | _merged(old, command_fields(launch), "env", launch)
        else:
            new = None if _is_our_server(old) else old
        if new == old:
            return text
        expected = servers | ({SERVER: new} if new else {})
        for revised in _toml_candidates(text, old, new):
            with suppress(tomllib.TOMLDecodeError):
                result = tomllib.loads(revised)
                if result.pop("mcp_servers", {}) == expected and result == data:
                    return revised
        raise Unsuitable(f"its layout of mcp_servers cannot be edited safely: change [mcp_servers.{SERVER}] by hand")

    return FileEdit(path, revise)


def _toml_candidates(text: str, old: dict[str, Any] | None, new: dict[str, Any] | None) -> Iterator[str]:
    """Revisions to try, the least invasive first. The caller checks what each one means."""
    import tomlkit

    newline = "\r\n" if "\r\n" in text else "\n"

    def inline(value: object) -> Any:
        if not isinstance(value, dict):
            return value
        table = tomlkit.inline_table()
        table.update(value)
        return table

    if new is None:
        # Cut the lines out, since tomlkit would take along the comments that stand above the next table.
        header = rf"""[ \t]*\[mcp_servers\.["']?{SERVER}["']?(?:\.[^\]\n]+)?\].*\n?"""
        yield re.sub(rf"(?m)(?:^\r?\n)?^{header}(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s#\[].*\n?)*", "", text)
    elif old is None:
        gap = "\n" if text.endswith("\n") else "\n\n"
        table = tomli_w.dumps({"mcp_servers": {SERVER: new}})
        yield text + (gap + table if text else table).replace("\n", newline)
    document: Any = tomlkit.parse(text)
    if new is None:
        del document["mcp_servers"][SERVER]
    elif old is None:
        document["mcp_servers"][SERVER] = inline(new)
    else:
        for key in [key for key in new if new[key] != old.get(key)]:
            document["mcp_servers"][SERVER][key] = new[key] if key in old else inline(new[key])
    yield tomlkit.dumps(document)


def _our_hooks(document: Document, harness: str) -> dict[str, list[Place]]:
    """Where each of our hooks is."""
    found: dict[str, list[Place]] = {}
    for hook, (event, _) in _EVENTS.items():
        for group in range(document.length(["hooks", event])):
            for number in range(document.length(["hooks", event, group, "hooks"])):
                place: Place = ["hooks", event, group, "hooks", number]
                if str(document.get([*place, "command"])).endswith(f" hook {hook} --harness {harness}"):
                    found.setdefault(hook, []).append(place)
    return found


def installed_command_hooks(path: Path, harness: str) -> list[str]:
    try:
        return list(_our_hooks(Document(text_of(path)), harness))
    except Unsuitable:
        return []


def command_hooks(
    path: Path, harness: str, launch: OwnLaunch | None, hooks: Collection[str], *, for_bash: bool = False
) -> list[FileEdit]:
    """Ours are changed in place or added at the end, since Codex remembers by position which hooks are trusted."""

    def revise(text: str) -> str:
        document = Document(text)
        for hook, (event, sources) in _EVENTS.items():
            wanted = launch is not None and hook in hooks
            places = _our_hooks(document, harness).get(hook, [])
            for *group_place, _, number in reversed(places[1:] if wanted else places):
                is_alone = document.length([*group_place, "hooks"]) == 1
                document.delete(group_place if is_alone else [*group_place, "hooks", number])
            if launch and wanted:
                line = launch.shell_line("hook", hook, "--harness", harness, for_bash=for_bash)
                if places:
                    document.set([*places[0], "command"], line)
                else:
                    group = {"hooks": [{"type": "command", "command": line, "timeout": _HOOK_SECONDS}]}
                    end = document.length(["hooks", event])
                    document.set(["hooks", event, end], ({"matcher": sources} if sources else {}) | group)
        return _result(document, text)

    return [FileEdit(path, revise)] if hooks or f" --harness {harness}" in text_of(path) else []


def plugin(path: Path, harness: str, launch: OwnLaunch | None, hooks: Collection[str]) -> FileEdit:
    """A plugin holds its settings, the code that runs a hook, and the harness's own script."""
    if launch is None:
        return whole_file(path, "")
    settings = {
        "COMMAND": launch.program,
        "VARIABLES": launch.variables,
        "HARNESS": harness,
        "HOOKS": [hook for hook in HOOKS if hook in hooks],
        "CALLER_ARGUMENT": CALLER_ARGUMENT,
    }
    head = f"// {MARK}, which also updates and removes it.\n"
    head += "".join(f"const {name} = {orjson.dumps(value).decode()};\n" for name, value in settings.items())
    package = files("recall.agents.setup.integrations")
    sources = (package / "run_hook.js", package / f"{harness}.js")
    return whole_file(path, "\n".join([head, *(source.read_text("utf-8") for source in sources)]))


def installed_plugin_hooks(path: Path) -> list[str]:
    listed = re.search(r"^const HOOKS = (.*);", text_of(path), re.MULTILINE)
    return [hook for hook in HOOKS if listed and f'"{hook}"' in listed[1]]
