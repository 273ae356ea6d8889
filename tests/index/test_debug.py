"""What RECALL_DEBUG=1 says about a refresh."""

import re
import subprocess
import sys

DEBUG = {"RECALL_DEBUG": "1"}
WITH_A_BROKEN_PARSER = """
import runpy
from recall.harnesses import HARNESSES
type(HARNESSES["claude"]).read = lambda *args, **options: 1 / 0
runpy.run_module("recall", run_name="__main__")
"""


def reasons(home, command="sessions"):
    return dict(re.findall(r"^debug: read (.+?): (.+)$", home.run(command, env=DEBUG).stderr, re.MULTILINE))


def test_each_phase_is_timed_and_only_when_asked(home):
    home.session("one", "zeppelin", "Done.")
    said = home.run("index", env=DEBUG).stderr
    assert {"survey", "reconcile", "read", "settle", "finish"} <= set(re.findall(r"debug: (\w+) took [\d.]+ ms", said))
    assert "debug" not in home.run("index", "--rebuild").stderr


def test_index_leaves_the_next_search_nothing_to_do(home):
    for said in (["zeppelin", "Done."], ["zeppelin", "Done.", "ballast", "Done."]):
        home.session("one", *said)
        home.run("index")
        phases = re.findall(r"debug: (\w+) took", home.run("zeppelin", env=DEBUG).stderr)
        assert "survey" in phases
        assert "reconcile" not in phases


def test_it_says_why_a_source_is_read(home):
    written = home.session("one", "zeppelin", "Done.")
    assert reasons(home) == {str(written.path): "new"}
    assert reasons(home) == {}
    home.session("one", "zeppelin", "Done.", "and ballast")
    assert reasons(home) == {str(written.path): "changed"}
    written.path.unlink()
    (copy,) = home.data.glob("archive/*/claude/*.zst")
    assert reasons(home) == {copy.as_posix(): f"it now serves {written.ref}"}


def test_the_audit_says_what_it_found(home):
    written = home.session("one", "zeppelin", "Done.")
    home.run("index")
    next(home.data.glob("archive/*/claude/*.zst")).write_bytes(b"damaged")
    said = home.run("index", env=DEBUG).stderr
    assert f"the audit asks for {written.ref}: its copy is missing, damaged or behind" in said
    assert f"read {written.path}: {written.ref} was asked for again" in said


def test_a_parser_failure_shows_its_traceback_only_when_asked(home):
    home.session("one", "zeppelin", "Done.")

    def index(environment):
        command = [sys.executable, "-c", WITH_A_BROKEN_PARSER, "index", "--rebuild"]
        return subprocess.run(command, env=home.env | environment, cwd=home.path, capture_output=True, text=True).stderr

    quiet = index({})
    assert "cannot parse" in quiet
    assert "Traceback" not in quiet
    assert re.search(r"Traceback.*ZeroDivisionError: division by zero", index(DEBUG), re.DOTALL)
