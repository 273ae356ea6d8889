"""Two real Syncthing instances share a memory folder. They listen on loopback and look for nobody else."""

import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.conftest import OUTER_ENVIRONMENT
from tests.home import Home
from tests.memories.records import contents, records_folder

pytestmark = pytest.mark.integration

CONFIGURATION = """<configuration version="51">
  <folder id="memories" path="{folder}" rescanIntervalS="2">{members}</folder>
  {devices}
  <gui enabled="false"/>
  <options>
    <listenAddress>{address}</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled>
    <localAnnounceEnabled>false</localAnnounceEnabled>
    <announceLANAddresses>false</announceLANAddresses>
    <relaysEnabled>false</relaysEnabled>
    <natEnabled>false</natEnabled>
    <crashReportingEnabled>false</crashReportingEnabled>
    <urAccepted>-1</urAccepted>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
    <stunKeepaliveStartS>0</stunKeepaliveStartS>
    <reconnectionIntervalS>5</reconnectionIntervalS>
  </options>
</configuration>
"""


class Machine(Home):
    def __init__(self, path, program):
        super().__init__(path)
        self.program = program
        subprocess.run(self.syncthing("generate", "--no-port-probing"), env=self.env, check=True, capture_output=True)
        self.device = subprocess.check_output(self.syncthing("device-id"), env=self.env, text=True).strip()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"

    def syncthing(self, command, *flags):
        return [self.program, command, "--home", self.path / "syncthing", *flags]

    def share_with(self, machines):
        (self.data / "memories").mkdir(parents=True)
        text = CONFIGURATION.format(
            folder=self.data / "memories",
            address=self.address,
            members="".join(f'<device id="{m.device}"/>' for m in machines),
            devices="".join(f'<device id="{m.device}"><address>{m.address}</address></device>' for m in machines),
        )
        (self.path / "syncthing/config.xml").write_text(text)

    def conflict_copies(self):
        return [str(path) for path in records_folder(self).glob("m_*.sync-conflict-*.json")]


@pytest.fixture
def machines(tmp_path):
    program = shutil.which("syncthing", path=OUTER_ENVIRONMENT["PATH"])
    assert program, "this test needs syncthing on PATH"
    pair = [Machine(tmp_path / name, program) for name in ("laptop", "desktop")]
    for machine in pair:
        machine.share_with(pair)
    return pair


@contextmanager
def syncing(machines):
    with ExitStack() as stack:
        for machine in machines:
            command = machine.syncthing("serve", "--no-browser", "--no-restart", "--no-upgrade", "--no-port-probing")
            stack.callback(stack.enter_context(subprocess.Popen(command, env=machine.env)).terminate)
        yield


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "Syncthing did not get there"
        time.sleep(0.2)


def test_a_memory_crosses_over_conflicts_and_is_resolved(machines):
    laptop, desktop = machines
    id = laptop.json("remember", "--global", "deploy on Tuesdays")["id"]
    files = [records_folder(machine) / f"{id}.json" for machine in machines]
    with syncing(machines):
        wait_until(files[1].exists)
    assert desktop.json("show", id) == laptop.json("show", id)

    laptop.run("edit", id, "deploy on Mondays")
    desktop.run("edit", id, "deploy on Fridays")
    with syncing(machines):
        wait_until(lambda: laptop.conflict_copies() and desktop.conflict_copies())
        wait_until(lambda: all(file.exists() for file in files) and contents(files[0]) == contents(files[1]))
        for machine, file in zip(machines, files, strict=True):
            (copy,) = machine.conflict_copies()
            for command in (["list"], ["show", id], ["memory", "deploy"]):
                assert [warning["conflictPaths"] for warning in machine.json(*command)["warnings"]] == [[copy]]
            assert copy in machine.run("edit", id, "refused", code=1).stderr
            both = file.read_text() + Path(copy).read_text()
            assert "Mondays" in both and "Fridays" in both

        Path(laptop.conflict_copies()[0]).rename(laptop.path / "resolved.json")
        laptop.run("edit", id, "deploy on Mondays and Fridays")
        wait_until(lambda: not desktop.conflict_copies() and "and Fridays" in desktop.run("list").stdout)
    assert desktop.json("list")["warnings"] == []
    assert files[0].read_bytes() == files[1].read_bytes()
