"""What only Windows does differently: batch files, open files and pipes."""

import json
import os
import subprocess
import sys
import threading

import pytest

from recall.system.files import delete_file, write_atomically
from recall.system.programs import run_editor
from recall.system.windows.commands import safe_command
from tests import marks

pytestmark = pytest.mark.skipif(not marks.WINDOWS, reason="needs Windows")

TEXT = 'a & echo x > ran.txt & "quoted" %PATH% ^ !x! \\" żółć\r\necho y > ran.txt \\'
SCRIPT = "import json, os, sys; print(json.dumps([os.getcwd().replace(os.sep, '/'), *sys.argv[1:]])); sys.exit(7)"
NPM_SHIM = r"""@ECHO off
SET dp0=%~dp0
IF EXIST "%dp0%\python.exe" (
  SET "_prog=%dp0%\python.exe"
) ELSE (
  SET "_prog=python"
)
endLocal & "%_prog%"  "%dp0%\lib\agent.py" %*
"""
OWN_BATCH = '@set KEY=mine\n@python "%~dp0lib\\agent.py" %*\n'


@pytest.fixture
def install(home):
    """Puts a `claude.cmd` on PATH that prints its folder and arguments."""
    programs = home.path / "my programs (x86)"
    (programs / "lib").mkdir(parents=True)
    (programs / "lib/agent.py").write_text(SCRIPT)
    home.env["PATH"] = os.pathsep.join([str(programs), os.path.dirname(sys.executable)])
    return (programs / "claude.cmd").write_text


@pytest.fixture
def project(home):
    folder = home.path / "R&D 100%"
    folder.mkdir()
    home.session("one", TEXT, "Done", cwd=folder.as_posix())
    return folder


def test_any_text_passes_a_shim_unchanged(home, install):
    install(NPM_SHIM)
    done = subprocess.run(safe_command(["claude", TEXT, ""], home.env["PATH"]), cwd=home.path, capture_output=True)
    assert json.loads(done.stdout)[1:] == [TEXT, ""]
    assert not (home.path / "ran.txt").exists()


def test_a_handoff_starts_the_harness_in_the_folder_and_ends_as_it_does(home, install, project):
    install(NPM_SHIM)
    plan = home.json("handoff", "--to", "claude", cwd=project)
    folder, *arguments = json.loads(home.run("handoff", "--to", "claude", cwd=project, code=7).stdout)
    assert (folder, arguments) == (project.as_posix(), plan["command"][1:])
    assert '"quoted" %PATH% ^' in arguments[-1]
    assert not list(project.iterdir())


def test_another_batch_file_resumes_but_is_given_no_text(home, install, project):
    install(OWN_BATCH)
    (ref,) = home.refs("quoted", cwd=project)
    started = json.loads(home.run("resume", ref, code=7).stdout)
    assert started == [project.as_posix(), "--resume", home.json("resume", ref)["command"][-1]]
    assert "it is a batch file" in home.run("handoff", ref, "--to", "claude", code=1).stderr
    assert not list(project.iterdir())


def test_an_editor_may_be_a_batch_file_with_options(home, install, monkeypatch, capfd):
    install(OWN_BATCH)
    monkeypatch.setenv("PATH", home.env["PATH"])
    draft = home.path / "my draft.md"
    assert run_editor("claude --wait", draft) == 7
    assert json.loads(capfd.readouterr().err)[1:] == ["--wait", str(draft)]


def test_a_program_in_the_current_folder_is_not_started(home, install, monkeypatch):
    install(NPM_SHIM)
    (home.path / "claude.exe").touch()
    monkeypatch.chdir(home.path)
    assert safe_command(["claude"], home.env["PATH"])[-1].endswith("agent.py")


@pytest.mark.parametrize("change", [delete_file, lambda path: write_atomically(path, b"new")])
def test_a_change_waits_for_a_reader_but_not_for_ever(tmp_path, change):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    with path.open("rb") as reader:
        with pytest.raises(PermissionError):
            change(path)
        assert list(tmp_path.iterdir()) == [path]
        threading.Timer(0.05, reader.close).start()
        change(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == ([] if change is delete_file else [b"new"])


def test_pipes_carry_utf8_with_line_ends_as_they_are(home):
    home.run("remember", "--global", stdin="żółć 日本語")
    with home.start("search", "żółć") as process:
        printed = process.stdout.buffer.read()
    assert "żółć 日本語".encode() in printed
    assert b"\r" not in printed


def test_nul_is_no_terminal(home):
    home.session("one", "retry the upload", "Done")
    home.run("search", "retry", stdout=subprocess.DEVNULL)


def test_a_reader_that_has_gone_is_no_error(home):
    reading, writing = os.pipe()
    os.close(reading)
    assert home.run("index", stdout=writing).stderr == ""
    os.close(writing)
