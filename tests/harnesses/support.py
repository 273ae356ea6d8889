"""Reading a home folder through an adapter, as the index would."""

from recall.harnesses import HARNESSES
from recall.model.kinds import DEEP_KINDS
from tests.transcripts import iso

DEEP = frozenset(DEEP_KINDS)
START = 1_780_000_000
every_harness = list(HARNESSES)
line_based = [name for name in HARNESSES if name not in ("opencode", "cursor")]


def at(seconds):
    return iso(START + seconds)


def sources(home, harness, **variables):
    adapter = HARNESSES[harness]
    roots = adapter.roots({"HOME": str(home), **variables}, [])
    return [(root, source) for root in roots for source in adapter.scan(root).sources]


def stamps(home, harness):
    return {source.key: source.stamp for _, source in sources(home, harness)}


def readings(home, harness, deep=frozenset(), **variables):
    return [HARNESSES[harness].read(root, source, deep=deep) for root, source in sources(home, harness, **variables)]


def sessions(home, harness, deep=frozenset(), **variables):
    """The transcripts by id, which must have been read without loss."""
    found = readings(home, harness, deep, **variables)
    assert [reading.cause for reading in found if reading.skipped] == []
    return {reading.transcript.id: reading.transcript for reading in found if reading.transcript}


def only(home, harness, deep=frozenset()):
    (transcript,) = sessions(home, harness, deep).values()
    return transcript


def depends(home, harness, dependent, other):
    """Whether a change to the source of `other` has the session `dependent` read again."""
    read = [(source.key, HARNESSES[harness].read(root, source)) for root, source in sources(home, harness)]
    by_id = {reading.transcript.id: (key, reading) for key, reading in read if reading.transcript}
    return by_id[other][0].startswith(by_id[dependent][1].depends_on)


def said(transcript):
    return [(entry.kind, entry.text) for entry in transcript.entries]


def texts(transcript, flag=None):
    return [entry.text for entry in transcript.entries if flag is None or getattr(entry, flag)]


def own_calls(transcript):
    return [call for call in transcript.usage if not call.copied]


def tokens(transcript):
    names = ("input", "output", "cache_read", "cache_write")
    return tuple(sum(getattr(usage, name) for usage in own_calls(transcript)) for name in names)


def cost(transcript):
    return round(sum(usage.cost or 0 for usage in own_calls(transcript)), 9)


def changes(transcript):
    """The path, action and outcome of each."""
    found = [entry.change for entry in transcript.entries if entry.change]
    return [(change.path, change.action, change.applied) for change in found]


def of_kind(transcript, kind):
    return [entry.text for entry in transcript.entries if entry.kind == kind]
