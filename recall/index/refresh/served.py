"""What the index has of a source that has changed. Most of that need not be read or masked again."""

import sqlite3

from recall.index.blocks import unpack
from recall.index.refresh.writer import Writer
from recall.index.sources import Findings
from recall.model.session import OWN_NAME, Transcript, Turn, Usage


def served_by(db: sqlite3.Connection, last: Findings) -> Transcript | None:
    """Its entries, calls, title and branch, without whole files, if they are just what was read `last` time."""
    query = """SELECT id, branch, calls FROM session JOIN usage ON usage.session = id
        WHERE ref = ? AND root = ? AND key = ? AND stamp = ? AND NOT combined"""
    job = last.job
    row = db.execute(query, (last.ref, job.root_id, job.source.key, job.source.stamp)).fetchone()
    if not row:
        return None
    session, branch, calls = row
    blocks = sorted(Writer(db).blocks_of(session))
    labels, *turns = [turn for block in blocks for turn in unpack(block.data, list[Turn])]
    entries = [entry for turn in turns for entry in turn]
    if len(entries) != last.entries:  # Some kinds are not indexed.
        return None
    for entry in entries:
        entry.seq = 0
    title = next((entry.text for entry in labels if entry.kind == "title" and entry.tool != OWN_NAME), "")
    usage = unpack(calls, list[Usage])
    return Transcript(harness=job.harness, id="", title=title, branch=branch, entries=entries, usage=usage)
