"""How paths are spelt and compared, for each system."""

import pytest

from recall.system.paths import path_in_url, portable, recorded_path, slashed
from recall.system.same_paths import is_within, local_path, typed_path, with_stored_case
from tests import marks

WSL = {"WSL_DISTRO_NAME": "Debian"}


@pytest.mark.parametrize(
    ("written", "spelt"),
    [
        ("d:\\src\\\\mill\\", "D:/src/mill"),
        (r"\\?\D:\src\x\..\mill", "D:/src/mill"),
        ("D:\\", "D:/"),
        (r"\\?\UNC\nas\team\mill", "//nas/team/mill"),
        (r"\\WSL$\Debian\srv", "//wsl.localhost/Debian/srv"),
        (r"/srv/a\b/", r"/srv/a\b/"),
        (r"a\b", r"a\b"),
    ],
)
def test_only_absolute_windows_paths_are_respelt(written, spelt):
    assert portable(written) == portable(spelt) == spelt


def test_a_backslash_separates_names_only_on_windows():
    assert (slashed(r"a\b", "win32"), slashed(r"a\b", "linux")) == ("a/b", r"a\b")


@pytest.mark.parametrize(
    ("path", "cwd", "meant"),
    [
        (r"src\a.py", r"D:\mill", "D:/mill/src/a.py"),
        (r"..\..\a.py", r"D:\mill", "D:/a.py"),
        (r"\a.py", r"D:\mill", "D:/a.py"),
        (r"d:\MILL\A.py", r"D:\mill", "D:/mill/A.py"),
        ("/d/mill/a.py", r"D:\mill", "D:/mill/a.py"),
        (r"src\a.py", r"\\nas\team", "//nas/team/src/a.py"),
        (r"src\a.py", "/mill", r"/mill/src\a.py"),
    ],
)
def test_a_tools_path_follows_the_rules_of_the_sessions_system(path, cwd, meant):
    assert recorded_path(path, cwd) == recorded_path(meant, portable(cwd)) == meant


def test_file_urls():
    urls = ["file:///d%3A/my%20mill", "file://wsl.localhost/Debian/srv", "file://localhost/srv", "https://a.org/srv"]
    assert list(map(path_in_url, urls)) == ["D:/my mill", "//wsl.localhost/Debian/srv", "/srv", ""]


@pytest.mark.parametrize(
    ("path", "folder", "platform", "expected"),
    [
        ("/mnt/d/Mill/src", "D:/mill", "linux", True),
        ("/mnt/d/Mill", "/mnt/d/mill", "linux", True),
        ("D:/millet", "D:/mill", "linux", False),
        ("E:/mill", "D:/", "linux", False),
        ("/mnt/data/Mill", "/mnt/data/mill", "linux", False),
        ("//wsl.localhost/debian/srv/mill", "/srv", "linux", True),
        ("//wsl.localhost/Debian/srv/Mill", "/srv/mill", "linux", False),
        ("//wsl.localhost/Alpine/srv", "/srv", "linux", False),
        ("//wsl.localhost/Alpine/srv", "//wsl.localhost/Debian/srv", "win32", False),
        ("/Users/ann/Mill", "/Users/ann/mill", "darwin", True),
        ("/tmp/mill", "/private/tmp", "darwin", True),
        ("/tmp/mill", "/private/tmp", "linux", False),
    ],
)
def test_which_paths_lie_in_a_folder(path, folder, platform, expected):
    assert is_within(path, folder, WSL, platform) == expected


def test_each_system_has_its_own_name_for_a_drive():
    assert local_path(r"D:\mill", WSL, "linux") == "/mnt/d/mill"
    assert local_path("/mnt/d/mill", {}, "win32") == typed_path("/mnt/d/mill/", {}, "C:/", "win32") == "D:/mill"


@marks.posix_names
def test_a_real_name_that_looks_like_a_windows_path_is_that_name(tmp_path):
    (tmp_path / r"D:\mill").touch()
    assert typed_path(r"D:\mill", WSL, str(tmp_path)) == rf"{tmp_path}/D:\mill"


@marks.posix_names
def test_on_macos_a_folder_gets_the_letters_that_the_disk_has(tmp_path):
    (tmp_path / "Mill").mkdir()
    assert with_stored_case(f"{tmp_path}/mILL/new", {}, "darwin") == f"{tmp_path}/Mill/new"
    assert with_stored_case(f"{tmp_path}/mILL", {}, "linux") == f"{tmp_path}/mILL"
