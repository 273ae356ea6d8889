"""Tell from a shell command's words whether it may have changed a file. What a script does inside is not seen."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from recall.system.paths import joined

_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n(.*?)\n\s*\1(?=\W|\Z)", re.DOTALL)
_TOKEN = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\])+|>[>|&]?|[;&|()\n]""", re.DOTALL)
_WRITES_IN_CODE = re.compile(r"write_text|write_bytes|writeFile|\.write\(")
_EXPANDED = re.compile(r"/(?:~|\$\{?\w+\}?)")
_SHELLS = {"sh", "bash", "zsh"}
_INTERPRETERS = {"python", "python3", "node", "ruby", "bun"}
_RUNNERS = {
    *("sudo", "env", "time", "xargs", "do", "then", "else", "if", "{", "run", "exec"),
    *("npx", "bunx", "uvx", "uv", "poetry", "npm", "pnpm", "yarn", "bundle"),
}
_CHANGE_EACH_ARGUMENT = {"rm", "tee", "truncate", "sponge", "dos2unix", "unix2dos", "ed"}
_CHANGE_LAST_ARGUMENT = {"cp", "mv", "install", "rsync", "ln"}
_REWRITING_WORDS = {"fmt", "format", "fix", "lint:fix", "--fix", "--write", "--in-place", "--autocorrect"}
_REWRITING_FLAGS = {"gofmt": "-w", "goimports": "-w", "prettier": "-w", "shfmt": "-w", "clang-format": "-i"}
_FORMATTERS = {"black", "isort", "rustfmt", "stylua", "pre-commit"}
_ONLY_CHECKING = {"--check", "--diff", "--dry-run"}
_ONLY_READING = {"grep", "rg", "echo", "printf", "cat", "ls", "find", "cd", "mkdir", "gh", "head", "tail", "which"}
_SUFFIXES = {
    **dict.fromkeys(("black", "isort", "ruff"), (".py", ".pyi", ".ipynb")),
    **dict.fromkeys(("go", "gofmt", "goimports"), (".go",)),
    **dict.fromkeys(("cargo", "rustfmt"), (".rs",)),
}
_GIT_ON_TREE = {"pull", "merge", "rebase", "cherry-pick", "revert", "apply", "am"}


def may_change(script: str, cwd: str, path: str) -> bool:
    """`cwd` is where the script started, and `path` is absolute."""
    name = posixpath.basename(path)
    for words, written in _commands(_HERE_DOCUMENT.sub(r"\2", script)):
        if any(_covers(target, cwd, path) for target in written):
            return True
        while words and (words[0] in _RUNNERS or re.match(r"\w+=|-", words[0])):
            del words[0]
        if not words:
            continue
        program = posixpath.basename(words[0])
        arguments = words[1:]
        if program in _INTERPRETERS and arguments[:1] == ["-m"] and arguments[1:]:
            program, *arguments = arguments[1:]
        if program == "cd" and arguments:
            cwd = joined(cwd, arguments[-1])
        if program in _SHELLS and len(arguments) > 1 and may_change(arguments[-1], cwd, path):
            return True
        if program in _INTERPRETERS and name in script and _WRITES_IN_CODE.search(script):
            return True
        if any(_covers(target, cwd, path) for target in _targets(program, arguments, path)):
            return True
    return False


def _commands(script: str) -> Iterator[tuple[list[str], list[str]]]:
    """The words of each simple command, and the files that it redirects into."""
    words: list[str] = []
    written: list[str] = []
    redirected = False
    for token in [*_TOKEN.findall(script), "\n"]:
        if token in ";&|()\n":
            yield words, written
            words = []
            written = []
        elif token[0] != ">":
            unquoted = token[1:-1] if token[0] == token[-1] and token[0] in "'\"" else token
            (written if redirected else words).append(unquoted)
        elif words and words[-1] in ("1", "2"):
            words.pop()
        redirected = token[0] == ">"


def _covers(target: str, cwd: str, path: str) -> bool:
    """The target is the file, a folder above it, or a pattern for either."""
    full = joined(cwd, target.removesuffix("..."))
    *unknown, rest = _EXPANDED.split(full)
    if unknown:  # Only the shell knew the start of it.
        return bool(rest) and path.endswith(rest)
    return bool(target) and (path == full or path.startswith(full + "/") or fnmatchcase(path, full))


def _targets(program: str, arguments: list[str], path: str) -> list[str]:
    """The files and folders that a program changes. A dot is the whole tree."""
    named = [word for word in arguments if not word.startswith("-")]
    if program == "git":
        return _git_targets(arguments)
    if program in _CHANGE_EACH_ARGUMENT:
        return named
    if program in _CHANGE_LAST_ARGUMENT:
        into_folder = [posixpath.join(named[-1], posixpath.basename(source)) for source in named[:-1]]
        onto_file = [last for last in named[-1:] if posixpath.basename(last) == posixpath.basename(path)]
        return into_folder + onto_file + (named[:-1] if program == "mv" else [])
    if program in ("sed", "gsed", "perl"):
        if not any(re.match(r"-[0a-zE]*i|--in-place", word) for word in arguments):
            return []
        scripts_only = len([word for word in named if word]) < 2
        return ["."] if scripts_only or any(re.fullmatch(r"\$\w+|\{\}", word) for word in named) else named
    if program == "find" and "-exec" in arguments[:-1]:
        inner, *rest = arguments[arguments.index("-exec") + 1 :]
        return named[:1] if _targets(inner, rest, path) else []
    if program == "patch":
        return ["."]
    if _is_formatter(program, arguments) and path.endswith(_SUFFIXES.get(program, "")):
        return [word for word in named if word not in {*_REWRITING_WORDS, "check", "run", "lint", "clippy"}] or ["."]
    return []


def _is_formatter(program: str, arguments: list[str]) -> bool:
    if program in _ONLY_READING or _ONLY_CHECKING.intersection(arguments):
        return False
    asked = _REWRITING_WORDS.intersection([program, *arguments]) or _REWRITING_FLAGS.get(program) in arguments
    return program in _FORMATTERS or bool(asked)


def _git_targets(arguments: list[str]) -> list[str]:
    while arguments[:1] in (["-C"], ["-c"]):
        arguments = arguments[2:]
    verb, *named = [word for word in arguments if not word.startswith("-")] or [""]
    paths = arguments[arguments.index("--") + 1 :] if "--" in arguments else []
    if verb in ("rm", "mv", "restore"):
        only_index = {"--cached", "--staged"}.intersection(arguments) and "--worktree" not in arguments
        return [] if only_index else named
    if verb in ("checkout", "switch"):
        is_new_branch = {"-b", "-B", "-c"}.intersection(arguments) and len(named) == 1
        files = [word for word in named if re.search(r"\.[a-zA-Z]\w*$", word)]
        return [] if is_new_branch else paths or files or ["."]
    if verb == "stash":
        return [] if named[:1] in (["list"], ["show"], ["drop"]) else paths or ["."]
    return ["."] if verb in _GIT_ON_TREE or (verb == "reset" and "--hard" in arguments) else []
