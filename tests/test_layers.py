"""Imports run one way, and a plain search stays light."""

import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from tests.transcripts import user, write_session

PACKAGE = Path(__file__).parent.parent / "recall"
# Each part may import those below it, but not its neighbours. Those of the foundation may import each other.
FOUNDATION = {"config", "embeddings", "errors", "model", "projects", "storage", "system", "text"}
LAYERS = [
    {"cli"},
    {"agents", "browse"},
    {"api"},
    {"upkeep"},
    {"reports"},
    {"search"},
    {"work"},
    {"index", "memories"},
    {"archive"},
    {"harnesses"},
    FOUNDATION,
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
# OpenCode's SQL is for its own database, and `reports.sql` runs the user's.
STORES = ("recall.index.", "recall.memories.index", "recall.storage.", "recall.embeddings.vectors", "recall.harnesses.")
SQL = r"^\s*(SELECT .*\bFROM|(INSERT|REPLACE)( OR \w+)? INTO|DELETE FROM|UPDATE \w+ SET|PRAGMA)\b"
SYSTEM_SPECIFIC = r"\b(fcntl|msvcrt|sys\.platform|os\.name|os\.exec\w+|os\.chown|dir_fd|O_DIRECTORY|SIGPIPE)\b"


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_name(path): path for path in sorted(PACKAGE.rglob("*.py"))}
SOURCES = {name: path.read_text(encoding="utf-8") for name, path in FILES.items() if "." in name}


def imported_modules(source, package):
    """The modules of recall that a module imports anywhere, inside functions and for type checking too."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names if alias.name != "__version__"]
            found |= {name if name in FILES else module for name in names}
    return {"recall.api" if name == "recall" else name for name in found if name in FILES}


def package_of(name):
    return name if FILES[name].name == "__init__.py" else name.rpartition(".")[0]


IMPORTS = {name: imported_modules(source, package_of(name)) for name, source in SOURCES.items()}
IMPORTS.pop("recall.__main__")


def allowed(importer, imported):
    upper, lower = importer.split(".")[1], imported.split(".")[1]
    return upper == lower or DEPTH[upper] < DEPTH[lower] or {upper, lower} <= FOUNDATION


def test_every_part_has_a_layer():
    assert {name.split(".")[1] for name in IMPORTS} == set(DEPTH)


def test_imports_run_one_way():
    assert [(name, other) for name, others in IMPORTS.items() for other in others if not allowed(name, other)] == []


def test_imports_form_no_circle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(IMPORTS)


@pytest.mark.parametrize(
    "line",
    ["import recall.cli.app", "from recall import cli", "from ..agents import hooks", "from recall import Recall"],
)
def test_an_upward_import_inside_a_function_would_be_seen(line):
    [imported] = imported_modules(f"def late():\n    {line}", "recall.search")
    assert not allowed("recall.search.engine", imported)


def test_only_the_stores_hold_sql():
    def holds_sql(source):
        texts = [node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
        return any(re.match(SQL, text, re.DOTALL) for text in texts if isinstance(text, str))

    holders = [name for name, source in SOURCES.items() if holds_sql(source)]
    assert "recall.index.read.reader" in holders
    assert [name for name in holders if not name.startswith(STORES)] == []


def test_what_differs_by_operating_system_is_in_one_place():
    users = [name for name, source in SOURCES.items() if re.search(SYSTEM_SPECIFIC, source)]
    assert {name.split(".")[1] for name in users} == {"system"}


def test_no_folder_is_a_long_flat_list():
    sizes = Counter(path.parent for path in FILES.values() if path.name != "__init__.py")
    assert [folder.name for folder, files in sizes.items() if files > 15] == []


NOT_FOR_AN_IDLE_SEARCH = """
    locket orjson regex stringzilla typing_extensions yaml
    copy dataclasses hashlib inspect json logging platform random shutil string subprocess tempfile textwrap threading
    tomllib urllib.parse
    recall.archive.copies recall.archive.names recall.archive.tombstones recall.embeddings.vectors
    recall.harnesses.claude.session recall.harnesses.copilot recall.harnesses.cursor recall.harnesses.gemini
    recall.harnesses.qwen recall.index.read.globs recall.index.refresh.run recall.memories.index
    recall.search.rank.semantic recall.text.diffs recall.text.masking
"""


@pytest.mark.parametrize("arguments", [["zeppelin"], ["search", "zepelin", "--json"]])
def test_a_plain_search_imports_nothing_heavy(home, arguments):
    write_session(home.path, "claude", "a", [user("The zeppelin has landed.")])
    command = [sys.executable, "-X", "importtime", "-m", "recall", *arguments]
    result = subprocess.run(command, env=home.env, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "has landed" in result.stdout and "msgspec" in loaded
    assert loaded & {"typer", "rich", "numpy", "textual", "tomli_w", "tomlkit", "genai_prices"} == set()


def test_an_idle_search_imports_only_what_it_needs(home):
    write_session(home.path, "claude", "a", [user("The zeppelin has landed.")])
    for _ in range(2):  # the second run finds the folders quiet, and stores their times
        home.run("index")
    command = [sys.executable, "-v", "-m", "recall", "zeppelin"]
    result = subprocess.run(command, env=home.env, capture_output=True, text=True, check=True)
    assert "has landed" in result.stdout
    loaded = set(re.findall(r"^import '([\w.]+)'", result.stderr, re.MULTILINE))
    assert "recall.search.engine" in loaded
    bare = [sys.executable, "-c", "import runpy, sys; print(*sys.modules)"]  # Some Pythons load threading for `-m`.
    loaded -= set(subprocess.check_output(bare, env=home.env, text=True).split())
    if sys.platform == "win32":
        loaded.discard("urllib.parse")  # pathlib brings it, and is loaded without it only beside platformdirs' `Unix`.
    assert loaded.intersection(NOT_FOR_AN_IDLE_SEARCH.split()) == set()
