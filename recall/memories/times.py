"""RFC 3339 times to the nanosecond. Records keep them as text, because `datetime` drops the last three digits."""

import re
from datetime import UTC, datetime, timedelta

_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_LONGEST = len("2026-08-21T12:00:00.123456789Z")


def nanoseconds(text: str) -> int:
    """Since 1970. Sort by this: as text, `12:00:00Z` comes after `12:00:00.5Z`."""
    match = _TIME.fullmatch(text)
    if not match:
        raise ValueError(f"{text[:60]!r} is not a time like 2026-08-21T12:00:00Z")
    try:
        moment = datetime.fromisoformat(match[1] + match[3]).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{text[:60]!r} is not a real time ({error})") from error
    return (moment - _EPOCH) // _SECOND * 10**9 + int((match[2] or "")[:9].ljust(9, "0"))


def format_time(instant: int) -> str:
    seconds, fraction = divmod(instant, 10**9)
    whole = (_EPOCH + seconds * _SECOND).replace(tzinfo=None).isoformat()
    return whole + f".{fraction:09d}".rstrip("0").rstrip(".") + "Z"


def in_utc(text: str) -> str:
    """The same instant in the spelling that records use. A time that already has it keeps every digit."""
    return text if text.endswith("Z") and len(text) <= _LONGEST else format_time(nanoseconds(text))
