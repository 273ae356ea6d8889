"""Memories under concurrent writers, kills and a full disk."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conftest import OUTER_ENVIRONMENT
from tests.memories.records import ID, contents, go_record, put, records_folder

pytestmark = pytest.mark.integration


def test_eight_processes_making_25_edits_each_lose_none(home):
    path = put(home, go_record("first"))

    def write(writer):
        # Half of the writers have another data folder, and so another lock file.
        env = {"XDG_DATA_HOME": str(home.path / "other")} if writer % 2 else {}
        for number in range(25):
            home.run("edit", "--memory-directory", path.parents[1], ID, f"{writer}.{number}", env=env)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    revisions = contents(path)
    assert len(revisions) == 201
    for writer in range(8):
        assert [text for text in revisions if text.startswith(f"{writer}.")] == [f"{writer}.{n}" for n in range(25)]


def wait_for_the_write_to_begin(process, folder):
    while process.poll() is None and os.stat(folder).st_mtime_ns == 0:
        pass


def test_200_killed_writes_leave_the_old_or_the_new_content(home):
    """A kill at any moment of a run would nearly always hit Python's start-up, so each waits for the write."""
    old = "old " * 200_000
    folder, chance, outcomes = records_folder(home), random.Random(7), Counter()
    delay, finished = 0.005, 0
    while outcomes.total() < 200:
        assert finished < 200, "the kills come too late"
        path = put(home, go_record(old))
        os.utime(folder, ns=(0, 0))
        new = f"new {outcomes.total()}"
        with home.start("edit", ID, new) as process:
            wait_for_the_write_to_begin(process, folder)
            time.sleep(chance.uniform(0, delay))
            process.kill()
        assert process.returncode in (0, -signal.SIGKILL)
        found = contents(path)
        assert found in ([old], [old, new])
        assert [file.name for file in folder.glob("*.json")] == [path.name]
        # Steer towards the rename, however fast this disk is.
        delay = min(delay * (1.2 if found == [old] else 0.8), 2)
        if process.returncode:
            outcomes["old" if found == [old] else "new"] += 1
        else:
            finished += 1
        for temporary in sorted(folder.glob(".recall-*.tmp"))[3:]:
            temporary.unlink()
    assert min(outcomes["old"], outcomes["new"]) >= 20, outcomes
    assert list(folder.glob(".recall-*.tmp"))
    assert home.json("list")["warnings"] == []
    home.run("edit", ID, "no lock was left behind")


def test_a_write_cut_short_by_a_size_limit_keeps_the_old_file(home):
    path = put(home, go_record("old"))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    for command in (["edit", ID], ["remember", "--global"]):
        error = home.json(*command, "x" * 10_000, code=1, preexec_fn=limit_files)["error"]
        assert error["type"] == "io" and "File too large" in error["message"]
    assert contents(path) == ["old"]
    assert os.listdir(path.parent) == [path.name]


FULL_DISK = f"""
mount -t tmpfs -o size=64k none disk && cp -r "$0" disk/records || exit
cat /dev/zero > disk/filler 2> /dev/null
for command in "edit {ID} new" "forget {ID}" "remember --global new" "show {ID}"; do
    recall $command 2>&1
    echo "exit $?"
done
cp -r disk/records afterwards
"""


def test_a_full_disk_gives_a_clear_error_and_keeps_the_old_file(home):
    unshare = shutil.which("unshare", path=OUTER_ENVIRONMENT["PATH"])
    private_mounts = [unshare, "--map-root-user", "--mount"]
    if not unshare or subprocess.run([*private_mounts, "true"], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs Linux user namespaces; the size limit above stands in")
    path = put(home, go_record("old"))
    home.configure('memory_directory = "~/disk"')
    (home.path / "disk").mkdir()
    command = [*private_mounts, "sh", "-c", FULL_DISK, path.parent]
    output = subprocess.check_output(command, cwd=home.path, env=home.env, text=True)
    assert output.count("No space left on device. Nothing was changed\nexit 1\n") == 3, output
    assert output.endswith("\nold\nexit 0\n")
    assert {file.name: file.read_bytes() for file in (home.path / "afterwards").iterdir()} == {
        path.name: path.read_bytes()
    }
    # The disk went away with the namespace, leaving its empty mount point.
    assert "mounted" in home.run("remember", "--global", "new", code=1).stderr
