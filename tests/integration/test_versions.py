"""`make integration` runs the quick suite on two more interpreters. These are the ones it claims they are."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
ASK = "import json, sqlite3, sys; print(json.dumps([sys.version_info[:2], sqlite3.sqlite_version_info[:2]]))"


def versions(name):
    python = ROOT / ".tools" / name / "bin/python"
    assert python.exists(), "run this through `make integration`, which installs it"
    return json.loads(subprocess.run([python, "-I", "-c", ASK], check=True, capture_output=True).stdout)


def test_the_oldest_interpreter_is_the_floor_that_we_declare():
    python, sqlite = versions("oldest")
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert (declared, sqlite) == (">={}.{}".format(*python), [3, 37])


def test_the_newest_interpreter_has_a_recent_sqlite():
    python, sqlite = versions("newest")
    assert python >= [3, 14] and sqlite >= [3, 54]
