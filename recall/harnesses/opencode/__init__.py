"""OpenCode: SQLite databases in its data folder, and before 1.2 a tree of JSON files."""

import os
import stat
from collections.abc import Iterator

from recall.harnesses.kit.base import Harness, Profile
from recall.harnesses.kit.folders import hold_deletions, report, spelt_out
from recall.model.sources import Inventory, Reading, Source
from recall.storage.foreign import database_stamp
from recall.system.folders import Environment, absolute_path, xdg_folder
from recall.system.paths import full_path
from recall.system.shell import Variables


def _is_database(name: str) -> bool:
    return name.startswith("opencode") and name.endswith(".db")


def _databases(root: str) -> list[str]:
    """The plain name comes first. Raises OSError if the root is missing."""
    if not stat.S_ISDIR(os.stat(root).st_mode):
        return [root]
    names = [name for name in os.listdir(root) if _is_database(name)]
    return [f"{root}/{name}" for name in sorted(names, key=lambda name: (name != "opencode.db", name))]


def _has_json_store(root: str) -> bool:
    return os.path.isdir(f"{root}/storage/session") or os.path.isdir(f"{root}/project")


class OpenCode(Harness):
    tested_versions = ("1.1.65", "1.2.27", "1.19.5", "2.1.2", "2.2.5")
    location_variables = ("XDG_DATA_HOME", "OPENCODE_DB")
    profile = Profile("XDG_DATA_HOME", ".local/share", r"opencode/(?:[^/]+|storage/session/.+)", is_database=True)
    start_command = ("opencode", "--prompt")

    def default_roots(self, environment: Environment) -> list[str]:
        folder = full_path(xdg_folder(environment, "XDG_DATA_HOME", ".local/share") / "opencode")
        named = environment.get("OPENCODE_DB")
        if not named or named == ":memory:":
            return [folder]
        path = absolute_path(named, environment, folder)
        found_anyway = os.path.dirname(path) == folder and _is_database(os.path.basename(path))
        return [folder] if found_anyway else [path, folder]

    def fingerprint(self, root: str) -> str | None:
        if _has_json_store(root):
            return None
        stamps = []
        try:
            for path in _databases(root):
                if not (stamp := database_stamp(path)):
                    return None
                stamps += [spelt_out(path), stamp]
        except OSError:
            return None
        return " ".join(stamps) or None

    def scan(self, root: str) -> Inventory:
        inventory = Inventory()
        sources: dict[str, Source] = {}
        known: set[str] = set()
        for path in _databases(root):
            from recall.harnesses.opencode.database import open_database

            try:
                with open_database(path) as database:
                    live, deleted = database.sources()
            except OSError as error:
                if path == root:
                    raise
                report(inventory, path, error, "")
                continue
            known.update(deleted)
            for source in live:
                if source.key not in sources or source.modified > sources[source.key].modified:
                    sources[source.key] = source
        inventory.sources = list(sources.values())
        if _has_json_store(root):
            from recall.harnesses.opencode.json_store import stores_in

            for store in stores_in(root):
                store.add_sources(inventory, known | {source.key for source in inventory.sources})
            inventory.watched.clear()  # It would cover the JSON files only, and not the databases.
        return hold_deletions(inventory)

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.opencode.session import SessionReader, open_store

        with open_store(root, source) as store:
            return SessionReader(store, source, deep).read()

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return ["opencode", "-s", session_id]

    def resume_variables(self, source_path: str, environment: Environment) -> Variables | None:
        variables = super().resume_variables(source_path, environment)
        if "/storage/session/" in source_path:
            return variables
        if variables is None or os.path.basename(source_path) != "opencode.db":
            return {**(variables or {}), "OPENCODE_DB": source_path}
        return {**variables, "OPENCODE_DB": None} if environment.get("OPENCODE_DB") else variables

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        from recall.harnesses.opencode.session import open_store

        with open_store(root, source) as store:
            yield from store.raw_records(source)
