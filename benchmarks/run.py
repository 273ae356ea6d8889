"""Measure recall beside fast-resume (`fr`) and ripgrep (`rg`), interleaved, and print the ratios."""

import argparse
import json
import os
import shutil
import sqlite3
import sys
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

from benchmarks.history import write_busy_file, write_history
from benchmarks.processes import Bench
from benchmarks.queries import draw_queries
from recall import Recall

RECALL = str(Path(sys.executable).with_name("recall"))
FOLDERS = (".claude", ".codex", ".pi", ".grok", ".local/share/opencode")
Row = tuple[str, float, float, str]  # what, ours, theirs, unit


def link_history(source: Path, home: Path) -> None:
    def link(original: str, copy: str) -> None:
        try:
            os.link(original, copy)
        except OSError:
            shutil.copy2(original, copy)

    for name in FOLDERS:
        if (source / name).is_dir():
            shutil.copytree(source / name, home / name, copy_function=link, ignore=shutil.ignore_patterns("*-shm"))


def indexing(bench: Bench, rounds: int) -> Iterator[Row]:
    ours, theirs = [], []
    data = bench.home / ".local/share/recall"
    bench.seconds("rg", "--count", "no such text, only to fill the page cache", *_folders(bench))
    for _ in range(rounds):
        shutil.rmtree(data, ignore_errors=True)
        theirs.append(bench.seconds_and_peak("fr", "--rebuild", "--json", "--limit", "1"))
        ours.append(bench.seconds_and_peak(RECALL, "index", "--quiet"))
    yield "cold index, against fr", median(run[0] for run in ours), median(run[0] for run in theirs), "s"
    yield (
        "peak memory of indexing, against fr",
        max(run[1] for run in ours) / 1e6,
        max(run[1] for run in theirs) / 1e6,
        "MB",
    )
    with closing(sqlite3.connect(data / "index.sqlite")) as db:
        (text,) = db.execute("SELECT total(length) FROM session").fetchone()
    yield "index size, against its text", (data / "index.sqlite").stat().st_size / 1e6, text / 1e6, "MB"


def searching(bench: Bench, queries: dict[str, list[str]]) -> Iterator[Row]:
    times = defaultdict[str, list[float]](list)
    with bench.mcp_server(RECALL) as search_in_server:
        for kind, query in [(kind, query) for kind, some in queries.items() for query in some] * 2:
            times["fr"].append(bench.seconds("fr", "--json", "--", query) * 1000)
            times["recall"].append(bench.seconds(RECALL, "search", "--json", "--", query) * 1000)
            times["mcp"].append(search_in_server(query) * 1000)
            times[kind].append(times["recall"][-1])
    yield "search, median, against fr", median(times["recall"]), median(times["fr"]), "ms"
    yield "search, 95th percentile, against fr", *(quantiles(times[name], n=20)[-1] for name in ("recall", "fr")), "ms"
    yield from ((f"  {kind}, median", median(times[kind]), median(times["fr"]), "ms") for kind in queries)
    yield "search in the MCP server, against fr", median(times["mcp"]), median(times["fr"]), "ms"


def appending(bench: Bench, queries: list[str]) -> Iterator[Row]:
    largest = max(bench.home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    content = largest.read_bytes()
    largest.unlink()  # it may be a hard link into the folder that we were given
    largest.write_bytes(content)
    last = next(record for record in map(json.loads, reversed(content.splitlines())) if "uuid" in record)
    bench.seconds(RECALL, "index", "--quiet")
    after, idle = [], []
    for query in queries:
        with largest.open("a") as file:
            for role in ("user", "assistant"):
                message = {"role": role, "content": [{"type": "text", "text": f"One more turn about {query}."}]}
                shared = {name: last[name] for name in ("timestamp", "cwd", "sessionId", "version")}
                last = {
                    "parentUuid": last["uuid"],
                    "type": role,
                    "message": message,
                    "uuid": str(uuid.uuid4()),
                    **shared,
                }
                file.write(json.dumps(last, separators=(",", ":")) + "\n")
        after.append(bench.seconds(RECALL, "search", "--json", "--", query) * 1000)
        bench.seconds(RECALL, "search", "--json", "--", query)
        idle.append(bench.seconds(RECALL, "search", "--json", "--", query) * 1000)
    yield (
        f"search after a turn in a {len(content) / 1e6:.0f} MB session, against idle",
        median(after),
        median(idle),
        "ms",
    )


def _folders(bench: Bench) -> list[str]:
    return [name for name in FOLDERS if (bench.home / name).is_dir()]


def scanning(bench: Bench, queries: dict[str, list[str]]) -> Iterator[Row]:
    names = queries["identifier"][:4]
    phrases = [query.split()[0] for query in queries["common words"][:3]]
    cases = {
        "--match literal": (["--match", "literal"], ["-F"], names + phrases),
        "--match regex": (
            ["--match", "regex"],
            [],
            [rf"{name[:5]}\w*{name[-5:]}" for name in names] + [rf"{word}\s+\w+ing" for word in phrases],
        ),
        "--match regex without any literal": (["--match", "regex"], [], [r"\d{3}-\d{2}-\d{4}"]),
        "--deep over everything": (
            ["--deep", "--deep-seconds", "600", "--match", "literal"],
            ["-F"],
            [f"{name}7x" for name in names[:3]],
        ),
    }
    for label, (flags, rg_flags, patterns) in cases.items():
        ours, theirs = [], []
        for pattern in patterns:
            # The least that rg can be asked for: the names of the files that match.
            theirs.append(
                bench.seconds("rg", "-i", "-l", "-a", "--no-ignore", *rg_flags, "--", pattern, *_folders(bench))
            )
            ours.append(bench.seconds(RECALL, "search", "--json", *flags, "--", pattern))
        yield f"{label}, against rg -i", median(ours) * 1000, median(theirs) * 1000, "ms"


def working(bench: Bench, queries: list[str]) -> Iterator[Row]:
    path = str(write_busy_file(bench.home))
    bench.seconds(RECALL, "index", "--quiet")
    lines = Recall(cwd=bench.home, environment=bench.environment, refresh=False).blame(path).lines
    refs = sorted({line.change.ref for line in lines if line.change})
    searches, diffs, blames = [], [], []
    for query, ref in zip(queries, cycle(refs)):
        searches.append(bench.seconds(RECALL, "search", "--json", "--", query) * 1000)
        diffs.append(bench.seconds(RECALL, "diff", "--json", ref) * 1000)
        blames.append(bench.seconds(RECALL, "blame", "--json", path) * 1000)
    yield "diff of one session, against a search", median(diffs), median(searches), "ms"
    yield "blame of 2,000 lines with 200 changes, against a search", median(blames), median(searches), "ms"


def starting(bench: Bench) -> Iterator[Row]:
    pairs = [(bench.seconds(RECALL, "version"), bench.seconds(sys.executable, "-c", "pass")) for _ in range(30)]
    yield (
        "recall version, against python -c pass",
        *(median(column) * 1000 for column in zip(*pairs, strict=True)),
        "ms",
    )


def main() -> None:
    parts = ["search", "append", "scan", "work", "start"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--history", type=Path, help="a home folder with sessions, which is only read; default: a made-up one"
    )
    parser.add_argument("--sessions", type=int, default=4700, help="size of the made-up history")
    parser.add_argument("--rounds", type=int, default=3, help="cold indexes of each tool")
    parser.add_argument("--queries", type=int, default=10, help="of each of the four kinds")
    parser.add_argument("--only", nargs="*", choices=parts, default=parts, help="what to measure after indexing")
    options = parser.parse_args()

    def show(rows: Iterator[Row]) -> None:
        for label, ours, theirs, unit in rows:
            print(f"{label:<58}{ours:>9.1f}{theirs:>9.1f} {unit:<3}{ours / theirs:>7.2f}×", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        link_history(options.history, bench.home) if options.history else write_history(bench.home, options.sessions)
        print(f"{'':<58}{'recall':>9}{'other':>9}{'ratio':>12}")
        show(indexing(bench, options.rounds))
        queries = draw_queries(Recall(cwd=folder, environment=bench.environment, refresh=False), options.queries)
        mixed = [query for row in zip(*queries.values(), strict=True) for query in row]
        measures = {
            "search": searching(bench, queries),
            "append": appending(bench, mixed[:12]),
            "scan": scanning(bench, queries),
            "work": working(bench, mixed[:20]),
            "start": starting(bench),
        }
        for part in options.only:
            show(measures[part])


if __name__ == "__main__":
    main()
