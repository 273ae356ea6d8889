"""The whole path of a user's words, on each system: Windows' code page and line ends must not touch them."""

import pytest

from tests.home import Home

PROMPT = "Warum verliert die Größenprüfung 東京 und Ζέβρα?"
REPLY = "Der Puffer war zu klein 🦭"
MEMORY = "Größenprüfung läuft nur in 東京.\nЗапомни это."


@pytest.mark.usefixtures("home")
def test_an_expired_session_and_a_memory_are_found_after_a_rebuild(tmp_path):
    home = Home(tmp_path / "Zoë 山田")
    folder = home.repository("läden 店")
    session = home.session("one", PROMPT, REPLY, cwd=folder)
    home.run("index")
    home.run("remember", stdin=MEMORY, cwd=folder)

    session.path.unlink()
    home.run("index", "--rebuild")

    found = home.json("search", "Größenprüfung", cwd=folder)
    assert [(hit["ref"], hit["excerpt"]) for hit in found["sessions"]["results"]] == [(session.ref, PROMPT)]
    assert [hit["content"] for hit in found["memories"]["results"]] == [MEMORY]
    printed = home.run("東京", cwd=folder).stdout
    assert PROMPT in printed and "Запомни это." in printed
    assert REPLY in home.run("show", session.ref).stdout
