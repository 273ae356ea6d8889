"""Sessions that ran on Windows or in WSL, as seen from the other side."""

import pytest

from recall.harnesses import REGISTRY
from tests import marks
from tests.home import Home
from tests.transcripts import edit, write

WSL = {"WSL_DISTRO_NAME": "Debian"}
NAMES = [r"Q:\Code\mill", "q:/code/MILL/", r"\\?\Q:\Code\mill", "/mnt/q/Code/mill"]


@pytest.fixture
def both(home):
    """One folder that is not on this disk, under two names."""
    first = home.session("one", "turbine", write(r"Q:\Code\mill\src\Gear.py", "teeth = 8\n"), cwd=r"Q:\Code\mill")
    change = edit("/mnt/q/code/Mill/src/gear.py", "teeth = 8", "teeth = 9")
    second = home.session("two", "turbine", change, cwd="/mnt/q/code/Mill", started=1_780_001_000)
    home.session("other", "turbine", write(r"Q:\Code\millet\a.py", "x\n"), cwd=r"Q:\Code\millet")
    home.env |= WSL
    return {first.ref, second.ref}


def test_every_name_of_a_folder_selects_its_sessions(home, both):
    filters = [(flag, name) for flag in ("--path", "--project", "--file") for name in NAMES]
    filters += [("--project", "MILL"), ("--file", "src/GEAR.py"), ("--file", r"q:\code\mill\**\*.PY")]
    recall = home.api()
    for flag, name in filters:
        assert {one.ref for one in recall.sessions(**{flag[2:]: name}).results} == both, (flag, name)
    assert len(home.json("stats", "--by", "project")["results"]) == 2


def test_a_file_has_one_history(home, both):
    assert len(home.json("diff", r"q:\code\mill\SRC\gear.py")["changes"]) == 2
    recovered = home.run("recover", "/mnt/q/Code/mill/src/Gear.py")
    assert recovered.stdout == "teeth = 9\n"
    assert "another clone" not in recovered.stderr


@pytest.mark.parametrize("name", [*NAMES, r"Q:\Code\mill\*"])
def test_every_name_of_a_folder_excludes_its_sessions(home, both, name):
    home.configure(f"[sessions]\nexclude = ['{name}']\n")
    assert [hit["cwd"] for hit in home.hits("turbine")] == ["Q:/Code/millet"]


@marks.posix_shell
def test_wsl_resumes_in_its_own_name_for_the_folder(home):
    home.session("one", "turbine", "Done.", cwd=r"Q:\Code\mill")
    assert home.hits("turbine", env=WSL)[0]["resume"].startswith("cd /mnt/q/Code/mill && ")


@marks.posix_names
def test_a_share_leads_to_the_repository_in_its_own_distribution_only(home):
    mill = home.repository("mill", "git@example.org:ann/mill")
    (mill / "gear.py").write_text("teeth = 8\n")
    inside = str(mill).replace("/", "\\")
    own = home.session("own", "turbine", write("gear.py", "teeth = 8\n"), cwd=rf"\\wsl$\debian{inside}")
    home.session("far", "turbine", "Done.", cwd=rf"\\wsl$\Alpine{inside}")
    assert home.refs("turbine", cwd=mill, env=WSL) == [own.ref]
    assert own.ref in home.run("blame", "gear.py", cwd=mill, env=WSL).stdout


@marks.posix_names
def test_posix_names_keep_their_case_and_backslashes(home):
    written = home.session("one", "turbine", write(r"/srv/Mill/a\b.py", "x\n"), cwd="/srv/Mill")
    assert home.refs("turbine", "--file", r"a\b.py", env=WSL) == [written.ref]
    for wrong in (["--file", "a/b.py"], ["--file", r"A\b.py"], ["--path", "/srv/mill"]):
        assert home.refs("turbine", *wrong, env=WSL) == []


def test_every_harness_gives_one_spelling(home):
    for harness in REGISTRY:
        home.session("one", "turbine", write(r"src\a.py", "x\n"), cwd=r"q:\mill", harness=harness)
    sessions = home.json("sessions", "--file", r"src\a.py")["results"]
    found = {one["harness"]: (one["cwd"], one["topFiles"]) for one in sessions}
    assert found == dict.fromkeys(REGISTRY, ("Q:/mill", ["Q:/mill/src/a.py"]))


def test_a_shared_archive_is_read_under_the_other_systems_names(home, both, tmp_path):
    other = Home(tmp_path / "other")
    other.env |= WSL
    for machine in (home, other):
        machine.configure(f"[archive]\ndirectory = '{tmp_path / 'shared'}'\n")
    home.run("index")
    assert set(other.refs("turbine", "--path", r"Q:\code\mill")) == both
    assert other.run("recover", "/mnt/q/code/mill/src/gear.py").stdout == "teeth = 9\n"
