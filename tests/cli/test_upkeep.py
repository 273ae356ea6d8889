import os
import re
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from recall import UsageError
from recall.text.dates import parse_bound, to_datetime
from tests import marks

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"


def test_config_show_says_where_each_value_came_from(home):
    home.configure('index = "~/i.sqlite"\n[embeding]\nmodel = "x"')
    result = home.json("config", "show")
    origins = [result["settings"][key]["origin"] for key in ("index", "embedding.provider", "llm.model")]
    assert origins == ["file", "environment", "default"]
    assert "the nearest known one is embedding.model" in result["warnings"][0]["message"]
    home.run("index", "--index", "flag.sqlite")
    assert [(home.path / name).exists() for name in ("flag.sqlite", "i.sqlite")] == [True, False]


@marks.xdg_folders
def test_the_example_names_every_key_with_its_default(home):
    defaults = home.json("config")["settings"]
    path = Path(home.json("config", "init")["path"])
    assert path.read_text() == EXAMPLE.read_text()
    assert "left alone" in home.run("config", "init", code=1).stderr
    path.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", path.read_text()).replace("~", str(home.path)))
    shown = home.json("config")["settings"]
    assert {key: setting["value"] for key, setting in shown.items()} == {
        key: setting["value"] for key, setting in defaults.items()
    }
    assert "default" not in {setting["origin"] for key, setting in shown.items() if key != "llm.model"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"index = ", "not valid TOML"),
        ("index = 'x'".encode("utf-16"), "not UTF-8"),
        (b"embedding.threshold = 2", "embedding.threshold"),
        (b"agents.access = 'yes'", "read-only, ask-changes, all"),
        (b"index = '~bob/x'", "only ~ and ~/"),
        (b"memory_index = '~/m/i'\nmemory_directory = '~/m'", "inside memory_directory"),
    ],
)
def test_a_bad_configuration_names_the_cause(home, content, cause):
    home.configure("").write_bytes(content)
    assert cause in home.run("x", code=1).stderr


def test_status_counts_what_is_stored(home):
    assert home.json("status")["sessions"] is None
    home.session("a", "x", "y", harness="pi")
    home.run("forget", home.json("remember", "--global", "x")["id"])
    home.run("index")
    status = home.json("status")
    assert (status["sessions"]["byHarness"]["pi"], status["memories"]["archived"]) == (1, 1)
    assert status["sizes"]["index"] == (home.data / "index.sqlite").stat().st_size
    assert "pi 1" in home.run("status").stdout


def test_doctor_finds_trouble_and_gives_remedies(home):
    old = home.session("old", "x", "y")
    old.path.write_text(old.path.read_text().replace("2.1.358", "9.9.9"))
    os.utime(old.path, (time.time() - 25 * 86_400,) * 2)
    home.configure("archive.keep = []")
    home.run("index")
    (home.path / ".stfolder").mkdir()
    (home.data / "index.sqlite").chmod(0o644)
    trouble = [finding for finding in home.json("doctor")["findings"] if finding["level"] != "ok"]
    messages = " ".join(finding["message"] for finding in trouble)
    assert all(
        text in messages for text in ("untested versions: 9.9.9", "delete 1 session within a week", "synced folder")
    )
    assert ("other users" in messages) != marks.WINDOWS  # File modes say nothing there.
    assert all(finding["remedy"] for finding in trouble)


@pytest.mark.parametrize(
    ("text", "end", "expected"),
    [
        ("2026-08-03T10:00:00+02:00", False, "2026-08-03T08:00:00"),
        ("36h", False, "2026-08-09T00:00:00"),
        ("2w", False, "2026-07-27T12:00:00"),
        ("3 days ago", True, "2026-08-07T12:00:00"),
        ("3", False, "2026-08-07T12:00:00"),
        ("0", False, None),
    ],
)
def test_dates(text, end, expected):
    bound = parse_bound(text, end=end, now=datetime(2026, 8, 10, 12, tzinfo=UTC))
    assert (bound and to_datetime(bound).isoformat()[:19]) == expected


def test_yesterday_is_a_whole_local_day():
    now = datetime(2026, 8, 10, 12).astimezone()
    start, end = (to_datetime(parse_bound("yesterday", end=end, now=now)).astimezone() for end in (False, True))
    assert (start.isoformat()[:19], end.isoformat()[:23]) == ("2026-08-09T00:00:00", "2026-08-09T23:59:59.999")


@pytest.mark.parametrize("text", ["2026-02-30", "soon", "5m", "30s", "20260803"])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(UsageError):
        parse_bound(text, end=False)


def test_doctor_lists_versions_from_old_to_new(home):
    for version in ("2.0.42", "2.0.5"):
        path = home.session(version, "zeppelin", "Done.").path
        path.write_text(path.read_text().replace("2.1.358", version))
    home.run("index")
    assert "untested versions: 2.0.5, 2.0.42 " in home.run("doctor").stdout
