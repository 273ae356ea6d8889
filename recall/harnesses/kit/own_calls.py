"""Recognising an agent's use of recall itself. Indexed, each search would become a hit for the next one."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from msgspec import Struct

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

# A here-document is one piece, so that its lines are not taken for commands.
_PIECE = re.compile(rf"{_HERE_DOCUMENT.pattern}|&&|\|\||[<>]&|&>|(?:[^\s;&|()<>'\"\\]|\\.|{_QUOTED})++|.", re.S | re.M)
_SEPARATORS = {"&&", "||", ";", "&", "\n"}
_SCAFFOLDING = {"cd", "pushd", "popd", "echo", "printf", "export", "set", "source", ".", "true", "false", ":", "sleep"}
_SCAFFOLDING |= {"for", "fi", "done", "}", "exit", "which", "command", "type"}
_WRAPPED = re.compile(rf"(?:\S*sh\s+-\w*c\s+(?P<quoted>{_QUOTED})|\((?P<group>[^()]+)\))(?:\s*2>&1)?", re.DOTALL)
_DISCARDED = re.compile(r"[\s&1]>\s*/dev/null")
_ALTERED = re.compile(r"\|(?!\s*(?:head|cat)\b)|(?<!2)>(?!&)|[`(]")  # filtered, stored or substituted

# What recall prints, as far as its start and its end can be told.
_REF = r"\bs_[0-9a-f]{12}\b"
_SEARCH_LINE = (
    r"|SESSIONS.*|MEMORIES(?:: No .*)?|\d+\. .*|   .*"
    r"|(?:No matches|No sessions|Weak result|More: ).*|.*(?=\n   recall )"
)
_REPORTS = re.compile(
    rf"^(?:Corrected \".*|(?:MEMORIES|SESSIONS(?: \(.*)?)(?:: No .*)?)$(?:\n(?:{_SEARCH_LINE})$)*"
    rf"|^\[\w+\] .*\n.* · {_REF}(?:(?s:.*)\nResume: .*|(?s:.*))"
    r"|^[\d,]+ sessions? \([\d,]+ indexed, .*(?:\n(?:[\d,]+ expired, and|Embeddings \(|No sessions were).*)*"
    r"|^Remembered m_.*",
    re.MULTILINE,
)
_JSON_REPORT = re.compile(r"^\{$(?:\n  .*)*(?:\n\})?", re.MULTILINE)
_VERSION_LINE = re.compile(r"^(?:recall )?\d+\.\d+\.\d+\S*$\n?", re.MULTILINE)
_COMPLAINT = re.compile(r"^(?:error|warning|Usage|To undo): .*\n?", re.MULTILINE)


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
    program = words[0].replace("\\", "/").rpartition("/")[2].partition("@")[0]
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


class _Pipeline(Struct, frozen=True):
    joint: str  # the separator before it
    text: str


def _pipelines(script: str) -> Iterator[_Pipeline]:
    joint = ""
    start = 0
    depth = 0
    for piece in _PIECE.finditer(script[:_SCRIPT_LIMIT]):
        depth += {"(": 1, ")": -1}.get(piece[0], 0)
        if piece[0] in _SEPARATORS and depth <= 0:
            yield _Pipeline(joint, script[start : piece.start()])
            joint = piece[0]
            start = piece.end()
    yield _Pipeline(joint, script[start:])


def _words(pipeline: str) -> list[str]:
    """Of its first command, from the program onwards."""
    return _without_launchers([_unquote(word) for word in next(filter(None, _simple_commands(pipeline)), [])])


def _unwrapped(script: str) -> str:
    """What is inside, if the whole line is `bash -c '…'` or `(…)`."""
    wrapped = _WRAPPED.fullmatch(script.strip())
    return (wrapped["group"] or _unquote(wrapped["quoted"])) if wrapped else script


def _does_work(pipeline: str) -> bool:
    words = _words(pipeline)
    return bool(words) and not words[0].startswith("#") and (words[0] not in _SCAFFOLDING or ">" in pipeline)


def _asks_version(pipeline: str) -> bool:
    return _words(pipeline)[1:2] in (["version"], ["--version"])


class SharedLine:
    """A command line that runs recall, and perhaps other commands, whose text and output are to be kept."""

    def __init__(self, script: str) -> None:
        pipelines = list(_pipelines(_unwrapped(script)))
        own = [pipeline for pipeline in pipelines if runs_recall(pipeline.text)]
        printing = [one for one in own if not _asks_version(one.text) and not _DISCARDED.search(one.text)]
        self._calls = [pipeline.text for pipeline in own]
        self._printing = [pipeline.text for pipeline in printing]
        last = [pipeline for pipeline in pipelines if pipeline.text.strip()][-1:]
        self._runs_only_on_success = printing == last and all(one.joint == "&&" for one in last)
        self.has_others = bool(own) and any(_does_work(one.text) for one in pipelines if one not in own)
        hidden = {pipeline for pipeline in own if not _asks_version(pipeline.text)}  # Arguments hold the query.
        self.script = "".join(one.joint + (" recall … " if one in hidden else one.text) for one in pipelines).strip()

    def output_of_others(self, output: str, *, failed: bool) -> str:
        """Empty where it cannot be told from recall's."""
        rest, reports = _REPORTS.subn("", output)
        if any("--json" in call for call in self._calls):
            rest, documents = _JSON_REPORT.subn("", rest)
            reports += documents
        is_altered = any(_ALTERED.search(re.sub(_QUOTED, "", call)) for call in self._printing)
        is_accounted_for = reports >= len(self._printing) and not is_altered
        # After a failure, recall either did not run or only complained.
        if not (is_accounted_for or (failed and self._runs_only_on_success)) or re.search(_REF, rest):
            return ""
        if any(map(_asks_version, self._calls)):
            rest = _VERSION_LINE.sub("", rest)
        return _COMPLAINT.sub(lambda line: "" if self._is_about_recall(line[0]) else line[0], rest).strip("\n")

    def _is_about_recall(self, line: str) -> bool:
        return any(word in line for call in self._calls for word in _words(call) if len(word) > 3)


def without_own_output(script: str, output: str) -> str:
    """For output that is recorded apart from its call."""
    if not runs_recall(script):
        return output
    line = SharedLine(script)
    return line.output_of_others(output, failed=False) if line.has_others else ""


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
