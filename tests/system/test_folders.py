from pathlib import Path

import pytest

from recall.system.folders import cache_folder, config_folder, data_folder
from tests import marks

VARIABLES = ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")
USUAL = ["/home/a/.local/share/recall", "/home/a/.config/recall", "/home/a/.cache/recall"]


@marks.xdg_folders
@pytest.mark.parametrize(("value", "expected"), [("", USUAL), ("relative", USUAL), ("/moved", ["/moved/recall"] * 3)])
def test_an_environment_gives_the_same_folders_whether_or_not_it_is_the_process_s_own(value, expected, monkeypatch):
    environment = {"HOME": "/home/a"} | dict.fromkeys(VARIABLES, value)

    def folders():
        return [folder(environment) for folder in (data_folder, config_folder, cache_folder)]

    assert folders() == list(map(Path, expected))
    for name, text in environment.items():
        monkeypatch.setenv(name, text)
    assert folders() == list(map(Path, expected))
