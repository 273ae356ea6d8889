"""Record what a release stores and offers, so that later ones can be held to it.

Copy this folder into a checkout of the release and run, as a user whose empty home folder is /home/dev:

    python -m tests.released.record tests/released/COMMIT
"""

import inspect
import json
import re
import shutil
import sys
from pathlib import Path

import recall
from tests.agents.wire import Wire
from tests.fake_ollama import FakeOllama
from tests.home import Home
from tests.transcripts import assistant, command, delete_session, edit, user

CONFIG = """\
[archive]
keep = ["claude", "grok"]

[masking]
patterns = ["ACME-[0-9]{4}"]

[agents]
access = "all"
"""


def _paths(value, prefix):
    if isinstance(value, dict):
        for name, item in value.items():
            yield f"{prefix}.{name}"
            yield from _paths(item, f"{prefix}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, prefix)


def _flags(home):
    wide = {"COLUMNS": "200"}
    for name in re.findall(r"(?m)^│ ([a-z]+) {2,}[A-Z]", home.run("--help", env=wide).stdout):
        listed = home.run(name, "--help", env=wide).stdout
        yield f"command {name}"
        yield from (f"flag {name} {flag}" for flag in re.findall(r"(?m)^│ (?:\*? +)?(--?[a-z][a-z-]*) ", listed))


def _json_fields(home, shop):
    ref = home.session(
        "surface", "zeppelin?", command("make", "it broke", failed=True), assistant("Done."), cwd=shop
    ).ref
    memory = home.json("remember", "zeppelin", cwd=shop)["id"]
    commands = [
        ["search", "zepelin x"],
        ["search", "broke", "--context", "1"],
        ["ask", "zeppelin"],
        *(["show", ref, *flags] for flags in ([], ["--brief"], ["--outline"])),
        *([name] for name in ("sessions", "resume", "stats", "index", "status", "doctor", "config", "list", "version")),
        *([name, memory] for name in ("history", "forget", "restore")),
        ["sql", "SELECT 1"],
        ["pin", ref],
        ["setup", "claude", "--dry-run"],
        ["purge", ref, "--yes"],
    ]
    for arguments in commands:
        yield from _paths(home.json(*arguments, cwd=shop), f"json {arguments[0]}")
    for view in home.json("sql", "--schema")["views"]:
        yield from (f"view {view['name']}.{column}" for column in view["columns"])


def _tools(home, shop):
    with Wire(home, shop) as wire:
        for name, tool in wire.tools().items():
            for side in ("inputSchema", "outputSchema"):
                yield from (f"tool {name} {side} {field}" for field in tool[side]["properties"])


def _python():
    for name in recall.__all__:
        yield f"python {name}"
        yield from (f"python {name}.{field}" for field in getattr(getattr(recall, name), "__struct_fields__", ()))
    for owner in (recall.Recall, type(recall.Recall(environment={"HOME": "/nowhere"}).memories)):
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") or (owner, name) == (recall.Recall, "__init__"):
                parameters = inspect.signature(method).parameters
                yield from (f"python {owner.__name__}.{name}({parameter})" for parameter in parameters)


def surface(home):
    """A line for each command, flag, JSON field, setting, view column, MCP argument and public Python name."""
    home.configure(CONFIG)
    shop = home.repository("surface", "git@example.org:acme/surface.git")
    return sorted({*_flags(home), *_json_fields(home, shop), *_tools(home, shop), *_python()})


def _store_things(home):
    """Returns what the release itself then answers."""
    shop = home.repository("shop", "git@example.org:acme/shop.git")
    events = [
        user("Why does the zeppelin job for ACME-1234 hang?"),
        command("make test", "TimeoutError: mooring", failed=True),
        edit(shop / "mooring.py"),
        assistant("The mooring lock was never released. Größe: 東京."),
    ]
    expired = [home.session(name, *events, harness=name, cwd=shop, title="Mooring") for name in ("claude", "grok")]
    expired.append(home.session("child", "find the lock", "Found.", cwd=shop, parent=expired[0], relation="subagent"))
    purged = home.session("purged", "the forgotten walrus", "Gone.", cwd=shop)
    home.session("indexed only", "the patient heron", "Waiting.", harness="codex", cwd=shop)
    server = FakeOllama()
    home.configure(f'embedding.url = "{server.url}"\nllm.model = "chat"\n{CONFIG}')
    home.run("summarize", expired[0].ref)
    server.stop()
    home.configure(CONFIG)
    home.run("purge", "--yes", purged.ref)
    home.run("pin", expired[0].ref, cwd=shop)
    memory = home.json("remember", "Deploy on Mondays.", cwd=shop)["id"]
    home.run("edit", memory, "Deploy on Tuesdays.")
    home.run("forget", home.json("remember", "--global", "Tabs, not spaces.")["id"])
    for session in expired:
        delete_session(session)
    home.run("index")
    return {
        "pages": {session.ref: home.json("show", session.ref, "--all") for session in expired},
        "memories": home.json("list", "--all-projects", "--include-archived"),
        "pins": home.json("pin", "--list", cwd=shop)["results"],
        "purged": purged.ref,
    }


def record(folder):
    home = Home(Path("/home/dev"))
    answers = _store_things(home)
    derived = shutil.ignore_patterns("*.lock", "memory-*", "*-wal", "*-shm")
    shutil.copytree(home.data, folder / "data", ignore=derived)
    (folder / "answers.json").write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n")
    (folder / "config.toml").write_text(CONFIG)
    (folder / "surface.txt").write_text("\n".join(surface(Home(Path("/home/dev/other")))) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
