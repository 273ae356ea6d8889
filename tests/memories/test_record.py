import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.errors import RecallError
from recall.memories.record import decode_record, encode_record
from recall.memories.times import format_time, nanoseconds
from tests.memories.records import CREATED, ID, go_record

TEXT = json.dumps(go_record("Café"), indent=2, ensure_ascii=False)
A_NANOSECOND_EARLIER = "2026-08-21T12:00:00.123456788Z"
A_NANOSECOND_LATER = "2026-08-21T12:00:00.12345679Z"


def revisions(**changes):
    return {"revisions": [go_record()["revisions"][0] | changes]}


def cause_of(data):
    with pytest.raises(RecallError) as refusal:
        decode_record(data, ID)
    assert refusal.value.type == "invalid_record"
    return refusal.value.message


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        json.dumps(go_record("Café", source=None, projectKey=""), sort_keys=True).encode(),
        TEXT.replace('"archivedAt": null,', "").encode(),
        TEXT.replace(CREATED, "2026-08-21T14:30:00.123456789+02:30").encode(),
        TEXT.replace(CREATED, "2026-08-21T12:00:00.1234567891Z").encode(),
    ],
)
def test_every_spelling_gives_the_same_record(data):
    assert json.loads(msgspec.json.encode(decode_record(data, ID))) == go_record("Café")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"schemaVersion": 0}, "schemaVersion is 0"),
        ({"schemaVersion": True}, "schemaVersion"),
        ({"id": "m_ffffff"}, "differs from the file's name"),
        ({"id": "m_AB12CD"}, "lowercase"),
        ({"tags": []}, "unknown field `tags`"),
        ({"scope": "team"}, "neither project nor global"),
        ({"scope": "project", "projectKey": "a/b", "projectName": " "}, "needs projectKey and projectName"),
        ({"projectRemote": "a/b"}, "a global memory cannot"),
        ({"createdAt": "2026-08-21T12:00:00"}, "createdAt: '2026-08-21T12:00:00' is not a time"),
        ({"createdAt": "2026-02-30T12:00:00Z"}, "not a real time"),
        ({"createdAt": "0001-01-01T00:00:00Z"}, "createdAt is not set"),
        ({"updatedAt": A_NANOSECOND_EARLIER}, "updatedAt is before createdAt"),
        ({"archivedAt": A_NANOSECOND_EARLIER}, "archivedAt is before createdAt"),
        ({"currentRevision": 2}, "currentRevision is 2"),
        ({"revisions": [], "currentRevision": 0}, "no revisions"),
        (revisions(revision=2), "revision 1 is numbered 2"),
        (revisions(content=" \n\u3000"), "revision 1 is blank"),
        (revisions(content="\ud800"), "UTF-8"),
        (revisions(author="me"), "unknown field `author`"),
        (revisions(createdAt=A_NANOSECOND_LATER), "outside createdAt to updatedAt"),
    ],
)
def test_a_broken_rule_is_named(changes, cause):
    assert cause in cause_of(json.dumps(go_record(**changes)).encode())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"[]", "not a JSON object"),
        (b"[" * 200_000, "nested too deeply"),
        (TEXT.encode() + b"{}", "Extra data: line 16"),
        (TEXT.encode("latin-1"), "UTF-8"),
        (TEXT.replace('"content"', '"content": "merged in", "content"').encode(), "`content` appears twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(data, cause):
    assert cause in cause_of(data)


@given(st.integers(0, len(TEXT)), st.binary(max_size=3), st.integers(0, 3))
def test_any_damage_is_refused_or_still_round_trips(position, inserted, removed):
    data = TEXT.encode()
    try:
        memory = decode_record(data[:position] + inserted + data[position + removed :], ID)
    except RecallError:
        return
    assert decode_record(encode_record(memory), ID) == memory


@given(st.integers(-(10**19), 10**20))
def test_times_round_trip_to_the_nanosecond(instant):
    assert nanoseconds(format_time(instant)) == instant


def test_times_drop_trailing_zeros():
    assert [format_time(instant) for instant in (0, 10_500_000_000)] == [
        "1970-01-01T00:00:00Z",
        "1970-01-01T00:00:10.5Z",
    ]
