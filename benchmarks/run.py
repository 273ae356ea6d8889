"""Measure recall beside fast-resume (`fr`) and ripgrep (`rg`), interleaved, and print the ratios."""

import argparse
import json
import os
import shutil
import sqlite3
import sys
import tempfile
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, cycle
from pathlib import Path
from statistics import median, quantiles

from benchmarks.history import write_busy_file, write_history
from benchmarks.processes import Bench
from benchmarks.queries import draw_queries
from benchmarks.turns import APPENDABLE, add_turn, detach, sources_of
from recall import Recall
from recall.archive.scan import COPY_SUFFIX, OUTPUT_SUFFIX
from recall.harnesses import REGISTRY
from recall.index.blocks import unpack
from recall.model.session import Turn

RECALL = str(Path(sys.executable).with_name("recall"))
DATA = ".local/share/recall"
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


def _stored_text(index: Path) -> tuple[int, int]:
    """The bytes of all text in the index, and how many of them are code."""
    sizes = Counter[str]()
    with closing(sqlite3.connect(index)) as db:
        for (data,) in db.execute("SELECT data FROM block"):
            for entry in chain.from_iterable(unpack(data, list[Turn])):
                sizes[entry.kind] += len(entry.text.encode())
    return sizes.total(), sizes["patch"]


def indexing(bench: Bench, rounds: int) -> Iterator[Row]:
    ours, theirs = [], []
    bench.seconds("rg", "--count", "no such text, only to fill the page cache", *_folders(bench))
    for _ in range(rounds):
        for folder in (DATA, ".cache/recall"):
            shutil.rmtree(bench.home / folder, ignore_errors=True)
        theirs.append(bench.watch("fr", "--rebuild", "--json", "--limit", "1"))
        ours.append(bench.watch(RECALL, "search", "--json", "exception handling"))
        if not json.loads(ours[-1].output)["sessions"]["coverage"]["complete"]:
            raise RuntimeError("the first search did not cover the whole history")
    first = median(run.seconds for run in ours)
    both = (ours, theirs)
    yield "first search, against fr's cold index", first, median(run.seconds for run in theirs), "s"
    yield "the same in processor time", *(median(run.processor_seconds for run in runs) for runs in both), "s"
    put_off = bench.watch(RECALL, "index", "--quiet")
    yield "what it left to `recall index`, against it", put_off.seconds, first, "s"
    yield "the same in processor time", put_off.processor_seconds, median(run.processor_seconds for run in ours), "s"
    idle = bench.watch(RECALL, "index", "--quiet")
    yield "`recall index` with nothing new, against the first search", idle.seconds, first, "s"
    peak = max(run.peak for run in (*ours, put_off, idle))
    yield "peak memory of indexing, against fr", peak / 1e6, max(run.peak for run in theirs) / 1e6, "MB"


def storing(bench: Bench) -> Iterator[Row]:
    data = bench.home / DATA
    text, code = _stored_text(data / "index.sqlite")
    if not code:
        raise RuntimeError("the history has no edits")
    index = (data / "index.sqlite").stat().st_size
    yield f"index size, against its text ({code / text:.0%} is code)", index / 1e6, text / 1e6, "MB"
    kept = [name for name in APPENDABLE if REGISTRY[name].expires]
    transcripts = sum(source.size for name in kept for source in sources_of(name, bench.environment))
    for what, suffix in (("copies", COPY_SUFFIX), ("tool output", OUTPUT_SUFFIX)):
        size = sum(path.stat().st_size for path in (data / "archive").rglob(f"*{suffix}"))
        yield f"archived {what}, against their transcripts", size / 1e6, transcripts / 1e6, "MB"


def searching(bench: Bench, queries: list[str]) -> Iterator[Row]:
    pairs = [(_search(bench, query), bench.seconds("fr", "--json", "--", query)) for query in queries * 2]
    both = [[seconds * 1000 for seconds in column] for column in zip(*pairs, strict=True)]
    yield "search, median, against fr", *map(median, both), "ms"
    yield "search, 95th percentile, against fr", *(quantiles(times, n=20)[-1] for times in both), "ms"


def serving(bench: Bench, queries: list[str]) -> Iterator[Row]:
    with bench.mcp_server(RECALL) as search_in_server:
        pairs = [(search_in_server(query), bench.seconds("fr", "--json", "--", query)) for query in queries]
    yield "search in the MCP server, against fr", *_medians(pairs), "ms"


def appending(bench: Bench, queries: list[str]) -> Iterator[Row]:
    recall = Recall(cwd=bench.home, environment=bench.environment, refresh=False)
    # The smallest session shows what a refresh costs whatever it has to read.
    for harness, pick in [*((name, max) for name in APPENDABLE), ("claude", min)]:
        if not (sources := sources_of(harness, bench.environment)):
            continue
        grown = pick(sources, key=lambda source: source.size)
        detach(grown)
        bench.seconds(RECALL, "index", "--quiet")
        pairs = []
        for query in queries:
            mark = f"turn{uuid.uuid4().hex[:12]}"
            add_turn(harness, grown, f"One more {mark} about {query}.")
            after = _search(bench, query)
            if not recall.search(mark, match="words").sessions.results:
                raise RuntimeError(f"the search did not index the turn that was added to {grown.paths[0]}")
            _search(bench, query)
            pairs.append((after, _search(bench, query)))
        yield f"search after a turn in {harness} ({grown.size / 1e6:.0f} MB), against idle", *_medians(pairs), "ms"


def _search(bench: Bench, query: str, *flags: str) -> float:
    return bench.seconds(RECALL, "search", "--json", *flags, "--", query)


def _medians(pairs: list[tuple[float, float]]) -> tuple[float, float]:
    """Of each side, in milliseconds."""
    ours, theirs = zip(*pairs, strict=True)
    return median(ours) * 1000, median(theirs) * 1000


def _folders(bench: Bench) -> list[str]:
    return [name for name in FOLDERS if (bench.home / name).is_dir()]


def _against_rg(bench: Bench, label: str, flags: list[str], patterns: list[str]) -> Row:
    # The least that rg can be asked for: the names of the files that match.
    rg = ["rg", "-i", "-l", "-a", "--no-ignore", *(["-F"] if "literal" in flags else []), "--"]
    pairs = [(_search(bench, one, *flags), bench.seconds(*rg, one, *_folders(bench))) for one in patterns]
    return f"{label}, against rg -i", *_medians(pairs), "ms"


def digging(bench: Bench, names: list[str]) -> Iterator[Row]:
    flags = ["--deep", "--deep-seconds", "600", "--match", "literal"]
    yield _against_rg(bench, "--deep over everything", flags, [f"{name}7x" for name in names])


def scanning(bench: Bench, queries: dict[str, list[str]]) -> Iterator[Row]:
    names = queries["identifier"][:4]
    words = [query.split()[0] for query in queries["common words"][:3]]
    patterns = [rf"{name[:5]}\w*{name[-5:]}" for name in names] + [rf"{word}\s+\w+ing" for word in words]
    yield _against_rg(bench, "--match literal", ["--match", "literal"], names + words)
    yield _against_rg(bench, "--match regex", ["--match", "regex"], patterns)
    yield _against_rg(bench, "--match regex without any literal", ["--match", "regex"], [r"\d{3}-\d{2}-\d{4}"])


def working(bench: Bench, queries: list[str]) -> Iterator[Row]:
    path = str(write_busy_file(bench.home))
    bench.seconds(RECALL, "index", "--quiet")
    lines = Recall(cwd=bench.home, environment=bench.environment, refresh=False).blame(path).lines
    refs = sorted({line.change.ref for line in lines if line.change})
    searches, diffs, blames = [], [], []
    for query, ref in zip(queries, cycle(refs)):
        searches.append(_search(bench, query) * 1000)
        diffs.append(bench.seconds(RECALL, "diff", "--json", ref) * 1000)
        blames.append(bench.seconds(RECALL, "blame", "--json", path) * 1000)
    yield "diff of one session, against a search", median(diffs), median(searches), "ms"
    yield "blame of 2,000 lines with 200 changes, against a search", median(blames), median(searches), "ms"


def starting(bench: Bench) -> Iterator[Row]:
    pairs = [(bench.seconds(RECALL, "version"), bench.seconds(sys.executable, "-c", "pass")) for _ in range(30)]
    yield "recall version, against python -c pass", *_medians(pairs), "ms"


def main() -> None:
    usual = ["search", "append", "deep"]
    parts = [*usual, "server", "scan", "work", "start"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--history", type=Path, help="a home folder with sessions, which is only read; default: a made-up one"
    )
    parser.add_argument("--sessions", type=int, default=4700, help="size of the made-up history")
    parser.add_argument("--rounds", type=int, default=3, help="first searches, and cold indexes of fr")
    parser.add_argument("--queries", type=int, default=10, help="of each of the four kinds")
    parser.add_argument("--only", nargs="*", choices=parts, default=usual, help="what to measure after indexing")
    options = parser.parse_args()

    def show(rows: Iterator[Row]) -> None:
        for label, ours, theirs, unit in rows:
            print(f"{label:<58}{ours:>9.1f}{theirs:>9.1f} {unit:<3}{ours / theirs:>7.2f}×", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        link_history(options.history, bench.home) if options.history else write_history(bench.home, options.sessions)
        print(f"{'':<58}{'recall':>9}{'other':>9}{'ratio':>12}")
        show(indexing(bench, options.rounds))
        show(storing(bench))
        queries = draw_queries(Recall(cwd=folder, environment=bench.environment, refresh=False), options.queries)
        mixed = [query for row in zip(*queries.values(), strict=True) for query in row]
        measures = {
            "search": searching(bench, mixed),
            "append": appending(bench, mixed[:12]),
            "deep": digging(bench, queries["identifier"][:5]),
            "server": serving(bench, mixed),
            "scan": scanning(bench, queries),
            "work": working(bench, mixed[:20]),
            "start": starting(bench),
        }
        for part in options.only:
            show(measures[part])


if __name__ == "__main__":
    main()
