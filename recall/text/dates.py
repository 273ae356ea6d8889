"""Dates as people type them. Times are Unix milliseconds."""

import re
from datetime import UTC, date, datetime, time, timedelta

from recall.errors import UsageError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
UNKNOWN_TIME = datetime(1, 1, 1, tzinfo=UTC)  # as the Go tool prints it
_UNIT_HOURS = {"h": 1, "hour": 1, "": 24, "d": 24, "day": 24, "w": 168, "week": 168, "month": 720, "year": 8760}
_FORMS = "use 2026-08-03, an RFC 3339 time, 36h, 7d, 2w, '3 days ago' or yesterday"


def to_datetime(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=milliseconds) if milliseconds else UNKNOWN_TIME


def to_milliseconds(moment: datetime) -> int:
    return (moment.astimezone(UTC) - _EPOCH) // timedelta(milliseconds=1)


def local_time(moment: datetime, layout: str = "%Y-%m-%d") -> str:
    return "undated" if moment == UNKNOWN_TIME else moment.astimezone().strftime(layout)


def day_start(day: date) -> int:
    """In local time."""
    return to_milliseconds(datetime.combine(day, time()))


def _day_edge(day: date, end: bool) -> int:
    return day_start(day + timedelta(days=1)) - 1 if end else day_start(day)


def parse_bound(text: str | None, *, end: bool, now: datetime | None = None) -> int | None:
    """An inclusive bound, or None for no bound. A day stands for its start, or with `end` for its last moment."""
    typed = " ".join((text or "").lower().split())
    if not typed:
        return None
    now = now or datetime.now().astimezone()
    try:
        if typed in ("today", "yesterday"):
            return _day_edge(now.date() - timedelta(days=1 if typed == "yesterday" else 0), end)
        if (span := re.fullmatch(r"(\d{1,5}) ?([a-z]*?)s?(?: ago)?", typed)) and not re.fullmatch(r"\d+ ?s", typed):
            hours = int(span[1]) * _UNIT_HOURS[span[2]]
            return to_milliseconds(now) - hours * 3_600_000 if hours else None
        if re.fullmatch(r"\d{4}-\d\d-\d\d", typed):
            return _day_edge(date.fromisoformat(typed), end)
        if re.match(r"\d{4}-\d\d-\d\d[t ]\d", typed):
            return to_milliseconds(datetime.fromisoformat(typed.upper()))
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{text!r} is not a date: {error}") from error
    except KeyError:
        pass
    if re.fullmatch(r"\d\d?[/.-]\d\d?[/.-]\d{2,4}", typed):
        raise UsageError(f"{text!r} is ambiguous, since day and month could be swapped: write it as YYYY-MM-DD")
    raise UsageError(f"{text!r} is not a date: {_FORMS}")
