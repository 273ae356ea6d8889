"""Recorded times as Unix milliseconds. One that is malformed or absurd becomes 0, which means unknown."""

from datetime import UTC, datetime

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_2200 = 7_258_118_400_000


def from_milliseconds(value: object) -> int:
    return int(value) if isinstance(value, (int, float)) and 1 < value < _YEAR_2200 else 0


def from_iso(text: str | None) -> int:
    """A time without a zone is local."""
    if not text:
        return 0
    try:
        moment = datetime.fromisoformat(text)
        since = (moment if moment.tzinfo else moment.astimezone()) - _EPOCH
    except (ValueError, OverflowError, OSError):
        return 0
    milliseconds = since.days * 86_400_000 + since.seconds * 1000 + since.microseconds // 1000
    return milliseconds if 0 < milliseconds < _YEAR_2200 else 0
