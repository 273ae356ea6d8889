"""Read a shell script far enough to tell what it runs, and what its exit status proves. Nothing is ever run."""

import re
from typing import NamedTuple

Words = tuple[str, ...]  # one program with its arguments

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
    | (?P<document><<-?\s*['"]?(?P<end>\w+).*?(?:\n[^\S\n]*(?P=end)\b|\Z))
    | (?P<redirection>[\d&]?>>?[ ]*(?P<target>&?[^\s;&|]+))
    | (?P<operator>&&|\|\||\|&?|[;&\n])
    | (?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)?|\\.|[^\s;&|>])+)""",
    re.VERBOSE | re.DOTALL,
)
_WRAPPERS = re.compile(
    r"(?:(?:\w+=\S*|time|env|nice|g?timeout(?: -[ks] \S+| -\S+)* [\d.]+[smhd]?) )*"  # Each leaves the status as it is.
)
_COMPOUND = frozenset({"for", "while", "until", "if", "case", "function", "{"})
_PREPARING = frozenset({"cd", "pushd", "export", "set", "source", ".", "echo", "printf", "sleep", "true", ":", "exit"})
_FILTERS = frozenset(
    {"tail", "head", "grep", "egrep", "rg", "tee", "cat", "less", "sed", "awk", "sort", "uniq", "wc", "cut"}
)
_READERS = (_FILTERS - {"tee"}) | {"ls", "pwd", "find", "fd", "tree", "which", "stat", "file", "nl", "diff", "jq"}
_GIT_READERS = frozenset({"status", "diff", "log", "show", "blame", "grep", "ls-files", "rev-parse"})
_WRITING_FLAGS = {"sed": ("-i", "--in-place"), "find": ("-delete", "-exec")}


class Pipeline(NamedTuple):
    stages: tuple[Words, ...]
    then: str  # the operator after it

    @property
    def core(self) -> tuple[Words, ...]:
        """Without the programs at its end that only trim the output."""
        stages = self.stages
        while len(stages) > 1 and stages[-1][0] in _FILTERS:
            stages = stages[:-1]
        return stages

    @property
    def only_prepares(self) -> bool:
        return len(self.stages) == 1 and self.stages[0][0] in _PREPARING


def _unwrapped(words: list[str]) -> Words:
    """`FOO=1 timeout 60 make` runs `make`."""
    wrappers = _WRAPPERS.match(" ".join(word.replace(" ", "_") for word in words))
    return tuple(words[wrappers[0].count(" ") if wrappers else 0 :])


def _only_reads(words: Words) -> bool:
    program, *arguments = words
    if program == "git":
        return next((word for word in arguments if not word.startswith("-")), "") in _GIT_READERS
    writes = any(word.startswith(_WRITING_FLAGS.get(program, ())) for word in arguments)
    return program in _READERS | _PREPARING and not writes


class Script:
    def __init__(self, text: str) -> None:
        self._pipelines: list[Pipeline] = []
        self._writes = False
        self._parse(text.strip())
        if any(pipeline.stages[0][0] in _COMPOUND for pipeline in self._pipelines):
            self._pipelines = [Pipeline(((text.strip(),),), ";")]  # A loop is the same only as itself.
        programs = [pipeline.stages[0] for pipeline in self._pipelines]
        settings = [word for program in programs if program[0] == "set" for word in program[1:]]
        self._pipes_fail = "pipefail" in settings
        self._stops_at_failure = any(re.fullmatch(r"-[a-z]*e[a-z]*|errexit", word) for word in settings)
        folders = [program[-1] for program in programs if program[0] == "cd"]
        self.folder = folders[-1].rstrip("/").rpartition("/")[2] if folders else ""

    def _parse(self, text: str) -> None:
        if text.startswith("(") and text.endswith(")") and text.count("(") == 1:
            text = text[1:-1]
        stages: list[Words] = []
        words: list[str] = []
        for token in _TOKEN.finditer(text.replace("\\\n", " ") + "\n"):
            operator = token["operator"]
            if token["word"] or token["document"]:
                words.append(token[0].strip("'\"") or token[0])
            elif token["redirection"]:
                self._writes |= not token["target"].startswith(("&", "/dev/"))
            elif operator and words:
                stages.append(_unwrapped(words))
                words = []
                if operator not in ("|", "|&"):
                    self._pipelines.append(Pipeline(tuple(stages), operator.replace("\n", ";")))
                    stages = []
        if words:  # A here-document had no end.
            self._pipelines.append(Pipeline((*stages, _unwrapped(words)), ";"))

    @property
    def only_looks(self) -> bool:
        return not self._writes and all(_only_reads(words) for one in self._pipelines for words in one.stages)

    def programs(self) -> list[tuple[Words, bool]]:
        """Each program that does more than read, and whether the script's exit status speaks for it."""
        proven = [one for one in self._proven() if self._pipes_fail or one.core == one.stages]
        working = [(one, words) for one in self._pipelines for words in one.core if words and not _only_reads(words)]
        return [(words, one in proven) for one, words in working]

    def _deciding(self) -> list[Pipeline]:
        """The pipelines on which its exit status rests."""
        ends = [number for number, one in enumerate(self._pipelines[:-1], 1) if one.then in (";", "&")]
        return self._pipelines[ends[-1] :] if ends and not self._stops_at_failure else self._pipelines

    def _proven(self) -> list[Pipeline]:
        """Those that succeeded if the script did. Of `a || b`, either may have failed."""
        proven = []
        deciding = self._deciding()
        for number, one in enumerate(deciding):
            following = deciding[number + 1].stages[0] if number + 1 < len(deciding) else ()
            if one.then == "||" and following in (("exit", "1"), ("exit",), ("false",)):
                proven.append(one)
            elif one.then in ("||", "&"):
                proven = []
            elif not number or deciding[number - 1].then != "||":
                proven.append(one)
        return proven

    def succeeds_where(self, failed: "Script") -> bool:
        """Whether this script's success shows that what failed in the other now works."""
        if self.folder and failed.folder and self.folder != failed.folder:
            return False
        suspects = [one for one in failed._deciding() if not one.only_prepares]
        suspects = suspects or [one for one in failed._pipelines if not one.only_prepares] or failed._pipelines
        proven = self._proven()
        return bool(suspects) and all(any(self._clears(one, suspect, failed) for one in proven) for suspect in suspects)

    def _clears(self, passed: Pipeline, suspect: Pipeline, failed: "Script") -> bool:
        """A pipe hides a failure, unless the very same pipe was seen to fail."""
        unmasked = self._pipes_fail or passed.core == passed.stages
        seen_to_fail = passed.stages == suspect.stages and not failed._pipes_fail
        return passed.core == suspect.core and (unmasked or seen_to_fail)
