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
from recall.agents.hooks.answers import REMINDER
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


def pip_install(builder, *requirements):
    """Returns a new environment that holds them, and no pip."""
    folder = builder.path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=builder.path, env=builder.env)
    run(
        sys.executable, "-m", "pip", "--python", folder, "install", *requirements, cwd=builder.path, env=online(builder)
    )
    return folder


@pytest.fixture(scope="module")
def plain(checkout, tmp_path_factory):
    return pip_install(Home(tmp_path_factory.mktemp("plain")), checkout)


@pytest.fixture(scope="module")
def installers(tmp_path_factory):
    return pip_install(Home(tmp_path_factory.mktemp("installers")), "pipx", "uv")


def check_that_it_works(program, home):
    """Uses every adapter, every command's module and the package's data files."""

    def recall(*arguments):
        return run(program, *arguments, cwd=home.path, env=without_python(home)).stdout

    written = [write_session(home.path, name, "a", [user(f"The zeppelin of {name} landed.")]) for name in HARNESSES]
    recall("remember", "--global", "Moor the zeppelin first.")
    found = json.loads(recall("zepelin", "--json", "--limit", "50"))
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


def test_the_example_configuration_is_a_real_file_in_wheel_and_sdist(dist):
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        assert wheel.read("recall/config.example.toml") == EXAMPLE
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        [member] = [member for member in sdist if member.name.endswith("/config.example.toml")]
        assert member.isreg() and sdist.extractfile(member).read() == EXAMPLE


def test_a_plain_install_takes_at_most_90_megabytes(plain, home):
    assert list(plain.glob("lib/*/site-packages/textual/__pycache__"))
    kibibytes = int(run("du", "-sk", plain, cwd=home.path, env=home.env).stdout.split()[0])
    assert kibibytes <= 90 * 1024


def test_a_plain_install_works_and_browses(plain, home):
    check_that_it_works(plain / "bin/recall", home)
    with in_terminal([plain / "bin/recall", "browse"], without_python(home), home.path) as terminal:
        terminal.wait_for("zeppelin")


def test_a_plain_install_and_the_single_file_search_by_meaning_with_ollama(plain, dist, home, ollama):
    session = write_session(home.path, "claude", "a", [user("zeppelin")])
    for program in (plain / "bin/recall", dist / "recall"):
        run(program, "index", "--rebuild", cwd=home.path, env=without_python(home))
        assert session.ref in run(program, "airship", cwd=home.path, env=without_python(home)).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pipx", "uv"])
def test_it_installs_as_a_tool(installer, source, installers, checkout, dist, home):
    wanted = next(dist.glob("*.whl")) if source == "wheel" else f"git+{checkout.as_uri()}"
    # As on Windows, where Git checks a symlink out as a plain file.
    no_symlinks = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.symlinks", "GIT_CONFIG_VALUE_0": "false"}
    shared = {"UV_CACHE_DIR": str(installers / "cache"), "PIPX_SHARED_LIBS": str(installers / "shared")}
    tool = [installers / "bin/pipx"] if installer == "pipx" else [installers / "bin/uv", "tool"]
    options = ["--backend=pip", "--pip-args=--no-compile"] if installer == "pipx" else ["--python", sys.executable]
    env = online(home) | no_symlinks | shared
    run(*tool, "install", *options, wanted, cwd=home.path, env=env)

    program = home.path / ".local/bin/recall"
    session = write_session(home.path, "claude", "a", [user("The zeppelin landed.")])
    assert session.ref in run(program, "zeppelin", cwd=home.path, env=without_python(home)).stdout
    run(program, "config", "init", cwd=home.path, env=without_python(home))
    assert (home.path / ".config/recall/config.toml").read_bytes() == EXAMPLE
    run(*tool, "uninstall", "recall-search", cwd=home.path, env=env)
    assert not os.path.lexists(program)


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


def test_the_single_file_unpacks_once_and_its_hooks_outlive_the_cache(dist, home):
    program = shutil.copy2(dist / "recall", home.path / "my recall")
    env = without_python(home)
    first_runs = [subprocess.Popen([program, "version"], env=env, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [process.communicate()[0].strip() for process in first_runs] == [__version__] * 2
    [unpacked] = home.path.glob(".cache/recall-standalone/*.*")

    run("./my recall", "setup", "claude", "--hooks", "start", "--yes", cwd=home.path, env=env)
    assert list(home.path.glob(".cache/recall-standalone/*.*")) == [unpacked]

    shutil.rmtree(unpacked)
    [group] = json.loads((home.path / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    event = json.dumps({"session_id": "new", "cwd": str(home.path), "source": "startup"})
    assert REMINDER in run("/bin/sh", "-c", group["hooks"][0]["command"], cwd="/", env=env, stdin=event).stdout


def test_the_single_file_keeps_two_builds_and_no_leftovers(dist, home):
    builds = home.path / ".cache/recall-standalone"
    older, previous, killed = (builds / f"{digit * 16}.abcdef" for digit in "123")
    for seconds, folder in enumerate([older, previous, killed]):
        folder.mkdir(parents=True)
        os.utime(folder, (seconds, seconds))
        if folder != killed:
            folder.with_suffix("").symlink_to(folder.name)
            os.utime(folder.with_suffix(""), (seconds, seconds), follow_symlinks=False)
    run(dist / "recall", "version", cwd=home.path, env=without_python(home))
    assert previous.exists() and len(list(builds.iterdir())) == 4


def test_the_single_file_runs_without_a_cache_folder_and_tells_when_it_is_cut(dist, home):
    scratch, cut = home.path / "scratch", home.path / "cut"
    scratch.mkdir()
    cut.write_bytes((dist / "recall").read_bytes()[:1_000_000])
    cut.chmod(0o755)
    env = without_python(home) | {"TMPDIR": str(scratch)}
    uncached = env | {"XDG_CACHE_HOME": str(cut / "not a folder")}
    assert run(dist / "recall", "version", cwd=home.path, env=uncached).stdout.strip() == __version__
    assert "damaged" in run(cut, "version", cwd=home.path, env=env, code=1).stderr
    assert not list(scratch.iterdir()) and not list(home.path.glob(".cache/recall-standalone/*"))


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
