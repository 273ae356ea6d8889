"""Whether a file holds what the index has of a session."""

from collections.abc import Iterable
from pathlib import Path

from recall.archive import compressed, copies
from recall.archive.machine import own_folder
from recall.config import Config
from recall.errors import RecallError
from recall.index.schema import NOT_ARCHIVED, SessionRow


def _is_behind(path: Path, row: SessionRow) -> bool:
    """A backup or a former archive may have put an earlier copy in its place."""
    try:
        header = copies.read_header(path)
    except OSError:
        return True
    except RecallError as error:
        return error.type != "newer_format"
    return header.version == copies.COPY_VERSION and header.last_seq < row.last_seq


def without_safe_copy(config: Config, rows: Iterable[SessionRow], *, quick: bool = False) -> list[SessionRow]:
    """Those that the archive should have, and has not. `quick` trusts a copy's header while its transcript lasts."""
    folder = own_folder(config)

    def is_safe(row: SessionRow) -> bool:
        if row.stamp == NOT_ARCHIVED:
            return False
        if row.key and (row.expired or row.machine):
            return compressed.is_whole(config.archive_directory / row.key)
        path = copies.copy_path(folder.with_name(row.machine or folder.name), row.harness, row.ref)
        return not _is_behind(path, row) and (quick or compressed.is_whole(path))

    return [row for row in rows if row.harness in config.archive_keep and not is_safe(row)]
