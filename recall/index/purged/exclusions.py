"""What readers need to know of `sessions.exclude`."""

import sqlite3

from recall.config import Config
from recall.errors import Notice
from recall.storage.database import get_meta

PLACE_COLUMNS = "cwd, project, project_name, git_directory"


def excluded_ids(db: sqlite3.Connection, config: Config, *, outdated: bool) -> set[int]:
    """An index holds excluded sessions if it predates the settings, or if their source was away when it was rebuilt."""
    if not config.session_exclude:
        return set()
    suspects = "1" if outdated else "ref IN (SELECT ref FROM barred)"
    rows = db.execute(f"SELECT id, {PLACE_COLUMNS} FROM session WHERE {suspects}")
    return {id for id, *place in rows if any(one.covers(*place) for one in config.session_exclude)}


def idle_exclusions(db: sqlite3.Connection, config: Config) -> list[Notice]:
    """A warning for each item that matches no session. The index must have been built with these settings."""
    if not config.session_exclude or not get_meta(db, "refreshed_at"):
        return []
    rows = db.execute("SELECT DISTINCT exclusions FROM barred WHERE ref IN (SELECT ref FROM source)")
    matched = {int(number) for (numbers,) in rows for number in numbers.split()}
    advice = "no session's folder or project matches it. Give a folder, a name, or a key like github.com/acme/shop"
    return [
        Notice("invalid_config", f"sessions.exclude: {one.typed!r} excludes nothing: {advice}", str(config.path))
        for number, one in enumerate(config.session_exclude)
        if number not in matched
    ]
