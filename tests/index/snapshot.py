"""All that can be seen of an index, for comparing one with a fresh one."""

import sqlite3
from contextlib import closing

import msgspec

from recall.index.rowid import SESSION_SHIFT


def _postings(path):
    with closing(sqlite3.connect(path)) as db:
        refs = dict(db.execute("SELECT id, ref FROM session"))
        db.execute("CREATE VIRTUAL TABLE temp.postings USING fts5vocab(main, words, instance)")
        rows = db.execute("SELECT term, doc, count(*) FROM postings GROUP BY term, doc")
        return sorted(
            (word, refs[row >> SESSION_SHIFT], row % (1 << SESSION_SHIFT), count) for word, row, count in rows
        )


def snapshot(home, queries=(), index=None):
    settings = {"index": str(index or home.data / "index.sqlite")}
    sessions = home.api(settings=settings).sessions(all_projects=True, limit=10_000).results
    recall = home.api(settings=settings, refresh=False)
    seen = {
        "sessions": sessions,
        "entries": [recall.show(session.ref, everything=True).entries for session in sessions],
        "hits": [recall.search(query, source="sessions", limit=20).sessions.results for query in queries],
        "postings": _postings(settings["index"]),
    }
    return msgspec.to_builtins(seen)


def fresh_snapshot(home, queries=()):
    for stale in home.path.glob("fresh.sqlite*"):
        stale.unlink()
    return snapshot(home, queries, home.path / "fresh.sqlite")
