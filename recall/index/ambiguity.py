"""What to say when a prefix or a name fits several sessions."""

from recall.errors import RecallError
from recall.index.schema import SessionRow
from recall.text.dates import local_time, to_datetime

_CANDIDATES_SHOWN = 10


def _line(row: SessionRow) -> str:
    """Sessions of one name are told apart by when and where they ran."""
    return f"{row.ref}  {row.native_id}  {row.name}  ({local_time(to_datetime(row.updated_at))}, {row.cwd})"


def only_match(typed: str, found: list[SessionRow]) -> SessionRow:
    if len(found) > 1:
        lines = "".join(f"\n  {_line(row)}" for row in found[:_CANDIDATES_SHOWN])
        raise RecallError("ambiguous", f"{typed} is ambiguous: it matches {len(found):,} sessions{lines}")
    return found[0]
