"""Imports run one way, and a plain search stays light."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

from tests.transcripts import user, write_session

PACKAGE = Path(__file__).parent.parent / "recall"
# Each may import those below it, but not its neighbour. Only the foundation's parts may import each other.
FOUNDATION = {"config", "errors", "options", "results", "progress", "project", "storage", "text", "models"}
LAYERS = [
    {"cli"},
    {"agents", "browse"},
    {"api"},
    {"upkeep"},
    {"reports"},
    {"search"},
    {"sessions", "memories"},
    {"harnesses"},
    FOUNDATION,
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
EXEMPT = {"__init__", "__main__"}


def imported_parts(source, package):
    """The top-level parts of recall that a module imports anywhere, with the line of each import."""
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        for top, *rest in (name.split(".") for name in names):
            if top == "recall" and rest and rest != ["__version__"]:
                yield (rest[0] if rest[0] in DEPTH else "api"), node.lineno  # `from recall import Recall`


def allowed(importer, imported):
    return importer == imported or DEPTH[importer] < DEPTH[imported] or {importer, imported} <= FOUNDATION


def test_every_part_has_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")} == {
        *DEPTH,
        *EXEMPT,
    }


def test_imports_run_one_way():
    wrong = []
    for path in sorted(PACKAGE.rglob("*.py")):
        place = path.relative_to(PACKAGE.parent).with_suffix("").parts
        if place[1] not in EXEMPT:
            found = imported_parts(path.read_text(encoding="utf-8"), ".".join(place[:-1]))
            wrong += [
                f"{'/'.join(place)}.py:{line} imports {part}" for part, line in found if not allowed(place[1], part)
            ]
    assert wrong == []


@pytest.mark.parametrize(
    "line",
    ["import recall.cli.app", "from recall import cli", "from ..agents import hooks", "from recall import Recall"],
)
def test_an_upward_import_inside_a_function_would_be_seen(line):
    [(part, _)] = imported_parts(f"def late():\n    {line}", "recall.search")
    assert not allowed("search", part)


@pytest.mark.parametrize("arguments", [["zeppelin"], ["search", "zepelin", "--json"]])
def test_a_plain_search_imports_nothing_heavy(home, arguments):
    write_session(home.path, "claude", "a", [user("The zeppelin has landed.")])
    command = [sys.executable, "-X", "importtime", "-m", "recall", *arguments]
    result = subprocess.run(command, env=home.env, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "has landed" in result.stdout and "msgspec" in loaded
    assert loaded & {"typer", "rich", "numpy", "textual"} == set()
