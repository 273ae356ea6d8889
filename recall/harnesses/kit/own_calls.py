"""Recognising an agent's use of recall itself. Indexed, each search would become a hit for the next one."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from recall.harnesses.kit.records import Json, string

_SKILL_FILE = "skills/recall/SKILL.md"
_SCRIPT_LIMIT = 20_000  # characters of a command that are looked at
_NESTING_LIMIT = 4
_PROGRAMS = {"recall", "recall.exe", "recall-search"}
_SHELLS = {"sh", "bash", "zsh", "dash", "fish", "ksh"}
_PAGERS = {"cat", "sed", "head", "tail", "less", "bat", "nl"}
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
_LAUNCHERS = {"env", "sudo", "time", "timeout", "nice", "nohup", "exec", "command", "xargs", "stdbuf", "uvx"}
_RUNNERS = {"uv", "pipx", "poetry", "pdm", "hatch"}  # launchers only when followed by `run`
_OPTIONS_WITH_VALUE = {"--from", "--with", "--spec", "--python", "--project", "--directory", "--extra", "-u", "-C"}

_MCP_TOOL = re.compile(r"mcp__(?:plugin_[\w-]+_)?recall(?:__|$)|(?:mcp[_.:/-])?recall(?:[_.:/]|$)")
_MCP_IN_CODE = re.compile(r"""\btools\s*(?:\.|\[["'])(?:mcp__recall(?:__|\b)|recall(?:_|\b))""")
_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""(?:[^\s;&|()`'"\\]|\\.|{_QUOTED})++|[;&|()`\n]""", re.DOTALL)
_STRING_LITERAL = re.compile(rf"{_QUOTED}|`[^`]*+`", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"""<<-?\s*(['"]?)(\w+)\1([^\n]*)\n.*?(?:^\s*\2$|\Z)""", re.DOTALL | re.MULTILINE)
_NOT_A_PROGRAM = re.compile(r"\w+=|-|\d+[smh]?$|\d*[<>]")


def _unquote(word: str) -> str:
    return word[1:-1].replace('\\"', '"') if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"`" else word


def _simple_commands(script: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in _TOKEN.findall(_HERE_DOCUMENT.sub(r"\3\n", script[:_SCRIPT_LIMIT].replace("\\\n", " "))):
        if token in ";&|()`\n":
            yield words
            words = []
        else:
            words.append(token)
    yield words


def _without_launchers(words: list[str]) -> list[str]:
    """The words from the program that finally runs onwards."""
    position = 0
    while position < len(words):
        word = words[position]
        following = words[position + 1 : position + 3]
        program = word.rpartition("/")[2]
        if word in _OPTIONS_WITH_VALUE or (program in _RUNNERS and following[:1] == ["run"]):
            position += 2
        elif program == "uv" and following == ["tool", "run"]:
            position += 3
        elif word == "command" and following[:1] in (["-v"], ["-V"]):
            break
        elif program in _LAUNCHERS or word in _KEYWORDS or _NOT_A_PROGRAM.match(word):
            position += 1
        else:
            break
    return words[position:]


def _is_recall(words: list[str], depth: int) -> bool:
    if not words:
        return False
    program = words[0].rpartition("/")[2].partition("@")[0]
    if program in _PAGERS:
        return any(is_skill_file(argument) for argument in words[1:])
    options = list(pairwise(words[1:]))
    if program in _SHELLS:
        return any(fnmatchcase(flag, "-*c") and runs_recall(script, depth + 1) for flag, script in options)
    if program.startswith("python"):
        return next((module for flag, module in options if flag == "-m"), "") == "recall"
    return program in _PROGRAMS


def runs_recall(script: str, depth: int = 0) -> bool:
    """Whether a shell command runs recall or prints its skill, and does not merely mention it."""
    if "recall" not in script or depth > _NESTING_LIMIT:
        return False
    for words in _simple_commands(script):
        if _is_recall(_without_launchers([_unquote(word) for word in words]), depth):
            return True
        substitutions = (word.partition("$(")[2] for word in words if word.endswith('"'))
        if any(runs_recall(inner, depth + 1) for inner in substitutions):
            return True
    return False


def is_skill_file(path: str) -> bool:
    return path.endswith(_SKILL_FILE) or path == "skill://recall"


def calls_recall(tool: str, arguments: Json) -> bool:
    """Whether a tool other than the shell reaches recall's MCP server or loads its skill. `tool` is lower case."""
    if tool == "skill":
        return any(string(arguments, key).rpartition(":")[2] == "recall" for key in ("skill", "name", "id", "command"))
    if tool in ("exec", "execute"):
        code = string(arguments, "code")
        return "recall" in code and (
            bool(_MCP_IN_CODE.search(code))
            or any(runs_recall(_unquote(literal)) for literal in _STRING_LITERAL.findall(code[:_SCRIPT_LIMIT]))
        )
    return bool(_MCP_TOOL.match(string(arguments, "tool_name") if tool == "use_tool" else tool))
