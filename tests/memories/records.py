"""Memory files as the Go tool writes them, and a strict reader of them that shares no code with recall."""

import calendar
import json
import re
import time

ID = "m_ab12cd"
CREATED = "2026-08-21T12:00:00.123456789Z"
FIELDS = [
    *("schemaVersion", "id", "scope", "projectKey", "projectRemote", "projectName", "source"),
    *("createdAt", "updatedAt", "archivedAt", "currentRevision", "revisions"),
]
OPTIONAL = {"projectKey", "projectRemote", "projectName", "source"}


def go_record(content="Deploy on Tuesdays", id=ID, at=CREATED, **changes):
    fields = {
        "schemaVersion": 1,
        "id": id,
        "scope": "global",
        "createdAt": at,
        "updatedAt": at,
        "archivedAt": None,
        "currentRevision": 1,
        "revisions": [{"revision": 1, "content": content, "createdAt": at}],
    }
    return fields | changes


def records_folder(home):
    return home.data / "memories/records"


def put(home, record, name=None):
    """Write a record, or raw bytes, into the default folder."""
    path = records_folder(home) / (name or f"{ID if isinstance(record, bytes) else record['id']}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(record if isinstance(record, bytes) else json.dumps(record, indent=2).encode() + b"\n")
    return path


def _instant(text):
    whole, fraction = re.fullmatch(r"([0-9T:-]{19})(?:\.([0-9]{0,8}[1-9]))?Z", text).groups("")
    return calendar.timegm(time.strptime(whole, "%Y-%m-%dT%H:%M:%S")), fraction.ljust(9, "0")


def read_strictly(path):
    """The record, after checking every rule of the format, the written spelling included."""
    text = path.read_bytes().decode()
    record = json.loads(text)
    spelling = json.dumps(record, indent=2, ensure_ascii=False) + "\n"
    assert text == re.sub("[<>&\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", spelling)
    assert list(record) == [name for name in FIELDS if name not in OPTIONAL or record.get(name)]
    assert record["schemaVersion"] == 1
    assert re.fullmatch("m_[a-z0-9]{6,64}", record["id"])
    assert path.name == record["id"] + ".json"
    if record["scope"] == "project":
        assert record["projectKey"].strip() and record["projectName"].strip()
    else:
        assert record["scope"] == "global"
        assert not {"projectKey", "projectRemote", "projectName"} & set(record)
    assert record.get("source", "") == record.get("source", "").strip()
    created, updated = _instant(record["createdAt"]), _instant(record["updatedAt"])
    assert record["archivedAt"] is None or _instant(record["archivedAt"]) >= created
    assert record["currentRevision"] == len(record["revisions"]) > 0
    for number, revision in enumerate(record["revisions"], 1):
        assert list(revision) == ["revision", "content", "createdAt"]
        assert revision["revision"] == number
        assert re.search(r"[\S\x1c-\x1f]", revision["content"])
        assert created <= _instant(revision["createdAt"]) <= updated
    return record


def contents(path):
    return [revision["content"] for revision in read_strictly(path)["revisions"]]
