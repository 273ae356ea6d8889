import os
import subprocess
import sys

import pytest

from recall.system.files import locked, locked_folder
from tests import marks


@marks.flock
def test_a_lock_and_a_plain_flock_exclude_each_other(tmp_path):
    import fcntl

    path = tmp_path / "data/index.lock"
    with locked(path, wait=True) as held, open(path) as other, pytest.raises(BlockingIOError):
        assert held
        fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert path.stat().st_mode & 0o777 == 0o600
    with open(path) as other:
        fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with locked(path, wait=False) as held:
            assert not held


@marks.flock
def test_a_locked_folder_excludes_a_plain_flock(tmp_path):
    import fcntl

    other = os.open(tmp_path, os.O_RDONLY)
    with locked_folder(tmp_path), pytest.raises(BlockingIOError):
        fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
    fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.close(other)


def test_a_lock_dies_with_its_process(tmp_path):
    script = (
        "import pathlib; from recall.system.files import locked\n"
        "with locked(pathlib.Path('lock'), wait=True): input('.')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as holder:
        assert holder.stdout.read(1) == b"."
        with locked(tmp_path / "lock", wait=False) as held:
            assert not held
        holder.kill()
    with locked(tmp_path / "lock", wait=False) as held:
        assert held


@marks.symlinks
def test_a_link_in_place_of_the_lock_is_refused_and_its_target_kept(home):
    notes = home.path / "notes.txt"
    notes.write_text("precious")
    home.data.mkdir(parents=True, exist_ok=True)
    (home.data / "index.sqlite.lock").symlink_to(notes)
    assert "a lock must not be a link" in home.run("index", code=1).stderr
    assert notes.read_text() == "precious"
