"""Pi, and its fork oh-my-pi: one JSON-lines file for each session, holding a tree of entries."""

import os
from collections.abc import Sequence
from contextlib import suppress

from msgspec.json import Decoder

from recall.harnesses.base import Harness
from recall.harnesses.kit.folders import (
    Found,
    expand,
    hold_deletions,
    in_home,
    located,
    modified,
    names_in,
    spelt_out,
    stamp_of,
    walk,
)
from recall.harnesses.kit.records import read_optional, string
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment, xdg_folder

_SUFFIXES = (".jsonl", ".jsonl.gz")


def _oh_my_pi_roots(environment: Environment, shared_folder: str) -> list[str]:
    base = in_home(environment, environment.get("PI_CONFIG_DIR") or ".omp")
    profiles = [f"{base}/profiles/{name}/agent" for name in names_in(f"{base}/profiles")]
    migrated = f"{xdg_folder(environment, 'XDG_DATA_HOME', '.local/share')}/omp"
    folders = [f"{base}/agent", *profiles, migrated, shared_folder]
    roots = (f"{folder}/{name}" for folder in folders for name in ("sessions", "archive/sessions"))
    return [root for root in roots if os.path.isdir(root)]


def _strays(root: str, inventory: Inventory) -> list[Found]:
    """Pi 0.30.0 left its sessions beside the sessions folder."""
    if root.endswith("/agent/sessions"):
        with suppress(OSError):
            beside = walk(
                os.path.dirname(root), _SUFFIXES, Inventory(watched=inventory.watched), lambda below, name: False
            )
            return [("../", name, path, status) for _, name, path, status in beside if name[:4].isdigit()]
    return []


class Pi(Harness):
    name = "pi"
    label = "Pi"
    tested_versions = ("0.30.2", "1.10.0")
    location_variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "PI_CONFIG_DIR", "XDG_DATA_HOME")
    session_variable = "PI_SESSION_ID"

    def roots(self, environment: Environment, configured: Sequence[str]) -> list[str]:
        if configured:
            return list(configured)
        agent = located(environment, "PI_CODING_AGENT_DIR", ".pi/agent")
        chosen = environment.get("PI_CODING_AGENT_SESSION_DIR") or string(
            read_optional(f"{agent}/settings.json", Decoder()), "sessionDir"
        )
        # The default folder stays: it holds what was recorded before another was chosen.
        roots = [f"{agent}/sessions", *_oh_my_pi_roots(environment, agent)]
        if chosen and "\0" not in chosen:
            with suppress(OSError):  # a relative folder, and no current directory
                roots.insert(0, expand(environment, chosen))
        return list(dict.fromkeys(roots))

    def scan(self, root: str) -> Inventory:
        inventory = Inventory()
        found = _strays(root, inventory)
        try:
            found.extend(walk(root, _SUFFIXES, inventory))
        except FileNotFoundError:
            if not found:
                raise
        for below, name, path, status in found:
            # The name leads, so that a fork can depend on its parent's file in whichever folder that is.
            key = spelt_out(f"{name}/{below}")
            inventory.sources.append(Source(key, stamp_of(status), status.st_size, modified(status), (path,)))
        return hold_deletions(inventory)

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.pi.session import SessionReader

        return SessionReader(source.paths[0], deep, lambda: self.scan(root).sources).read()

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        if source_path.endswith(".gz"):
            return []
        if "/.omp/" in source_path or "/omp/sessions/" in source_path:
            return ["omp", "--resume", source_path]
        # Given the id of another project's session, Pi offers a fork instead.
        return ["pi", "--session", source_path or session_id]
