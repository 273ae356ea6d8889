"""Which sessions read or changed a file."""

from recall.index.read.reader import Reader


def sessions_touching(reader: Reader, path: str) -> list[int]:
    rows = reader.db.execute("SELECT session FROM touched WHERE path = ?", (path,))
    return [session for (session,) in rows if session not in reader.hidden]
