"""A time that a query mentions in passing ("in March", "on 3 June 2026", "last week"). It favours, never filters."""

import re
from datetime import date, timedelta

from msgspec import Struct

from recall.text.dates import day_start

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_BEFORE_MONTH = rf"(in|of|during|last|early|late|mid) |{_DAY} (?:of )?"
_DATE = rf"\b(?:{_BEFORE_MONTH})?({'|'.join(_MONTHS)})(?: {_DAY}\b)?(?:,? ?(\d{{4}}))?\b"
_RECENT_DAYS = {"yesterday": (1, 1), "last week": (14, 3), "last month": (60, 14)}  # days ago: from, to
_AFTERMATH = 7 * 86_400_000  # things are also talked about soon after they happen


class Period(Struct, frozen=True):
    start: int
    end: int

    def fit(self, first_at: int, last_at: int) -> float:
        """1 for a session that was active then, falling to 0 a week later."""
        return max(1 - max(first_at - self.end, 0) / _AFTERMATH, 0) if last_at >= self.start else 0.0


def mentioned_period(query: str) -> Period | None:
    text = query.lower()
    today = date.today()
    for words, (first, last) in _RECENT_DAYS.items():
        if words in text:
            return Period(day_start(today - timedelta(first)), day_start(today - timedelta(last - 1)))
    for found in re.finditer(_DATE, text) if any(month in text for month in _MONTHS) else ():
        preposition, day_before, name, day_after, year = found.groups()
        month = _MONTHS.index(name) + 1
        day = int(day_before or day_after or 0)
        if preposition or day or year:  # A bare "may" or "march" may be the verb.
            try:
                start = date(int(year or today.year - (month > today.month)), month, day or 1)
                end = start + timedelta(1) if day else (start + timedelta(31)).replace(day=1)
                return Period(day_start(start), day_start(end))
            except (ValueError, OverflowError):
                continue
    return None
