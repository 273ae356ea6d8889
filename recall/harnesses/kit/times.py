"""Recorded times as Unix milliseconds. One that is malformed or absurd becomes 0, which means unknown."""

from datetime import datetime

_YEAR_2200 = 7_258_118_400_000


def from_milliseconds(value: object) -> int:
    return int(value) if isinstance(value, (int, float)) and 1 < value < _YEAR_2200 else 0


def from_iso(text: str | None) -> int:
    """A time without a zone is local."""
    if not text:
        return 0
    try:
        microseconds = round(datetime.fromisoformat(text).timestamp() * 1_000_000)
    except (ValueError, OverflowError, OSError):
        return 0
    milliseconds = microseconds // 1000
    return milliseconds if 0 < milliseconds < _YEAR_2200 else 0
