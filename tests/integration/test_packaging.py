"""Every way to install recall, each from a scratch copy of this checkout and run from outside it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from recall import __version__
from recall.cli.parsing.table import COMMANDS
from recall.harnesses import HARNESSES
from tests.browse.driver import in_terminal, install_program
from tests.conftest import OUTER_ENVIRONMENT
from tests.home import Home
from tests.transcripts import command, user, write_session

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
EXAMPLE = (ROOT / "config.example.toml").read_bytes()
DOWNLOAD_SETTINGS = re.compile(r"PIP_.*|SSL_.*|REQUESTS_CA_BUNDLE|\w+_PROXY", re.IGNORECASE)
TAG = f"v{__version__}"


def run(*words, cwd, env, code=0, stdin=""):
    result = subprocess.run(list(map(str, words)), cwd=cwd, env=env, input=stdin, capture_output=True, text=True)
    assert result.returncode == code, result.stdout[-3000:] + result.stderr[-3000:]
    return result


def online(home):
    return home.env | {name: value for name, value in OUTER_ENVIRONMENT.items() if DOWNLOAD_SETTINGS.fullmatch(name)}


def make(checkout, home, *arguments, code=0):
    return run("make", f"PYTHON={sys.executable}", *arguments, cwd=checkout, env=online(home), code=code)


def without_python(home):
    return home.env | {"PATH": str(home.path / "bin")}


def commit_all(home, folder):
    home.git(folder, "add", "-A")
    home.git(folder, "commit", "-q", "--allow-empty", "-m", "Snapshot")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    builder = Home(tmp_path_factory.mktemp("builder"))
    folder = builder.repository("checkout")
    listed = run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT, env=builder.env).stdout.split("\0")
    for name in filter(lambda name: name and os.path.lexists(ROOT / name), listed):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, folder / name, follow_symlinks=False)
    commit_all(builder, folder)
    return folder


@pytest.fixture(scope="module")
def dist(checkout):
    make(checkout, Home(checkout.parent), "build")
    return checkout / "dist"


def check_that_it_works(program, home):
    """Uses every adapter, every command's module and the package's data files."""

    def recall(*arguments):
        return run(program, *arguments, cwd=home.path, env=without_python(home)).stdout

    written = [write_session(home.path, name, "a", [user(f"The zeppelin of {name} landed.")]) for name in HARNESSES]
    recall("remember", "--global", "Moor the zeppelin first.")
    found = json.loads(recall("zepelin", "--json"))
    assert {hit["ref"] for hit in found["sessions"]["results"]} == {session.ref for session in written}
    assert found["memories"]["results"] and not found["warnings"]
    assert "landed" in recall("show", written[0].ref)
    listed = recall("--help")
    assert all(name in listed for name in COMMANDS)
    recall("config", "init")
    assert (home.path / ".config/recall/config.toml").read_bytes() == EXAMPLE
    for name in HARNESSES:
        assert "SKILL.md" in recall("setup", name, "--dry-run")
    recall("setup", "pi", "--hooks", "all", "--yes")
    assert list((home.path / ".pi").rglob("*.js"))


def check_that_it_serves_mcp(program, home):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, "mcp"], env=without_python(home), text=True, **pipes) as server:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), file=server.stdin)
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "recall"


def pip_install(home, requirement):
    folder = home.path.parent / "venv"
    run(sys.executable, "-m", "venv", folder, cwd=home.path, env=home.env)
    run(folder / "bin/pip", "install", requirement, cwd=home.path, env=online(home))
    return folder / "bin/recall"


def test_the_example_configuration_is_a_real_file_in_wheel_and_sdist(dist):
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        assert wheel.read("recall/config.example.toml") == EXAMPLE
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        [member] = [member for member in sdist if member.name.endswith("/recall/config.example.toml")]
        assert member.isreg() and sdist.extractfile(member).read() == EXAMPLE


def test_it_runs_from_the_wheel(dist, home):
    check_that_it_works(pip_install(home, next(dist.glob("*.whl"))), home)


def test_it_runs_from_a_git_url(checkout, home):
    check_that_it_works(pip_install(home, f"git+{checkout.as_uri()}"), home)


def test_install_and_uninstall_leave_the_users_data(checkout, home):
    program = home.path / ".local/bin/recall"
    make(checkout, home, "install")
    check_that_it_works(program, home)
    check_that_it_serves_mcp(program, home)
    assert list((home.path / ".local/lib/recall").glob("lib/*/site-packages/recall/browse/__pycache__/app.*.pyc"))
    assert "cannot install" in make(checkout, home, "install", "EXTRAS=]", code=2).stderr
    assert "zeppelin" in run(program, "list", cwd=home.path, env=home.env).stdout

    def data():
        return {path: path.read_bytes() for path in home.data.rglob("*") if path.is_file()}

    before = data()
    make(checkout, home, "uninstall")
    assert not program.exists() and not list((home.path / ".local/lib").iterdir())
    assert before and data() == before and (home.path / ".config/recall/config.toml").exists()


def test_install_goes_where_it_is_told_and_destroys_no_other_program(checkout, home):
    prefix, program = home.path / "my prefix", home.path / "bin/recall"
    places = (f"PREFIX={prefix}", f"INSTALL_DIR={program.parent}", "EXTRAS=")
    install_program(home, "recall", "echo another")
    make(checkout, home, "uninstall", *places)
    assert run(program, cwd=home.path, env=home.env).stdout == "another\n"
    for _ in ("install", "upgrade"):
        make(checkout, home, "install", *places)
        assert run(program, "version", cwd=home.path, env=home.env).stdout.strip() == __version__
    assert run(program.with_name("recall.previous"), cwd=home.path, env=home.env).stdout == "another\n"
    assert [path.name for path in (prefix / "lib").iterdir()] == ["recall"] and not (home.path / ".local").exists()


def test_the_single_file_runs_without_python(dist, home):
    program = shutil.copy2(dist / "recall", home.path / "recall")
    check_that_it_works(program, home)
    check_that_it_serves_mcp(program, home)


def test_the_single_file_browses_and_hands_the_harness_none_of_its_libraries(dist, home):
    install_program(home, "claude", f'echo "libraries: [$LD_LIBRARY_PATH]"; "{dist}/recall" sql "SELECT 6 * 707"')
    session = write_session(home.path, "claude", "a", [user("The 🎈 has landed.")], cwd=home.path)
    with in_terminal([dist / "recall", "browse"], without_python(home), home.path) as terminal:
        terminal.wait_for(session.ref)
        terminal.send("\r")
        assert terminal.finish() == 0
    assert b"libraries: []" in terminal.output and re.search(rb"4,?242", terminal.output)


def test_the_single_file_indexes_in_parallel(dist, home):
    for number in range(8):
        events = [user(f"Zeppelin {number}"), *[command("make", "built a part\n" * 40_000)] * 16]
        write_session(home.path, "claude", str(number), events)
    workers = set()
    with psutil.Popen([dist / "recall", "index", "--quiet"], env=without_python(home), cwd=home.path) as indexer:
        while indexer.poll() is None:
            with suppress(psutil.Error):
                workers |= {child for child in indexer.children(recursive=True) if child.cmdline()[1:] == ["--worker"]}
            time.sleep(0.01)
    assert indexer.returncode == 0 and len(workers) >= min(os.cpu_count(), 2)
    assert not any(worker.is_running() for worker in workers)
    assert len(home.hits("zeppelin", "--no-refresh", "--limit", "20")) == 8


def test_the_workflow_passes_actionlint(home):
    program = shutil.which("actionlint", path=OUTER_ENVIRONMENT["PATH"])
    assert program, "run this through `make integration`, which installs actionlint"
    run(program, ".github/workflows/ci.yml", cwd=ROOT, env=home.env)


def test_a_release_wants_a_clean_tree_its_notes_and_the_right_version(checkout, home):
    clone = home.path / "clone"
    home.git(home.path, "clone", checkout, clone)
    home.git(clone, "config", "user.name", "Test")
    home.git(clone, "config", "user.email", "test@example.org")
    notes = clone / f"docs/releases/{TAG}.md"

    def release(tag, code):
        return run(clone / "scripts/release.sh", tag, cwd=home.path, env=home.env, code=code).stderr

    def git(*arguments):
        return run("git", *arguments, cwd=clone, env=home.env).stdout

    notes.unlink(missing_ok=True)
    commit_all(home, clone)
    assert "usage" in release(__version__, 2)
    assert "notes are missing" in release(TAG, 1)
    notes.parent.mkdir(exist_ok=True)
    notes.write_text("# What is new\n")
    assert "not clean" in release(TAG, 1)
    commit_all(home, clone)
    assert "does not match" in release("v99.0.0", 1) and git("tag") == ""
    release(TAG, 0)
    assert git("cat-file", "-t", TAG) == "tag\n" and "# What is new" in git("cat-file", "-p", TAG)
    assert "exists already" in release(TAG, 1)
