"""The warning for a source that was not read in full, or whose times cannot be right."""

import time

from recall.errors import Notice
from recall.model.sources import Reading
from recall.text.terminal import counted

_YEAR_2020 = 1_577_836_800_000  # No harness is older.
_CLOCK_ERROR = 2 * 86_400_000


def problem_in(reading: Reading, path: str) -> Notice | None:
    if reading.skipped:
        message = f"skipped {counted(reading.skipped, 'record')} in {path}: {reading.cause}"
        return Notice("skipped_records", message, path)
    entries = reading.transcript.entries if reading.transcript else []
    latest = time.time() * 1000 + _CLOCK_ERROR
    if wrong := sum([not _YEAR_2020 <= entry.at <= latest for entry in entries]):
        message = f"a missing or impossible time on {wrong:,} of {len(entries):,} entries in {path}"
        return Notice("impossible_times", f"{message}: they are searched, but dates will be wrong", path)
    return None
