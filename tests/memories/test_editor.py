import json
import os
import re
from pathlib import Path

import pytest

from tests import marks
from tests.memories.records import ID, contents, go_record, put, records_folder

COPY = f"{ID}.sync-conflict-20260821-120000-ABC1234.json"


def on_terminal(home, *args, code=0, **env):
    controller, terminal = marks.open_terminal()
    try:
        with home.start(*args, stdin=terminal, env=env, start_new_session=True) as process:
            out, err = process.communicate(timeout=60)
    finally:
        os.close(controller)
        os.close(terminal)
    assert process.returncode == code and "Traceback" not in err, err
    return out, err


def editor(home, script):
    path = home.path / "my editor"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o700)
    return str(path)


def drafts(home):
    return list((home.data / "drafts").glob("*"))


def kept_text(message):
    return Path(re.search("Your text is kept in (.*)", message)[1]).read_text()


def test_remember_prefers_visual_and_keeps_the_editor_out_of_the_json(home):
    visual = editor(home, 'echo screen; printf "# Heading\\n\\n  $1\\n" > "$2"')
    out, _ = on_terminal(home, "remember", "--global", "--json", VISUAL=f"'{visual}' typed", EDITOR="false")
    assert json.loads(out)["revisions"][0]["content"] == "# Heading\n\n  typed"
    assert drafts(home) == []


def test_edit_starts_from_the_current_text(home):
    path = put(home, go_record("first"))
    on_terminal(home, "edit", ID, EDITOR=editor(home, 'echo second >> "$1"'))
    assert contents(path) == ["first", "first\nsecond"]


def test_only_a_save_makes_a_revision(home):
    path = put(home, go_record("same"))
    assert "Unchanged" in on_terminal(home, "edit", ID, EDITOR="true")[0]
    assert "nothing was remembered" in on_terminal(home, "remember", "--global", code=2, EDITOR="true")[1]
    assert "empty" in on_terminal(home, "edit", ID, code=2, EDITOR=editor(home, ': > "$1"'))[1]
    on_terminal(home, "edit", ID, EDITOR="touch")
    assert contents(path) == ["same", "same"]
    assert drafts(home) == []


def test_a_change_while_the_editor_is_open_is_not_overwritten(home):
    path = put(home, go_record("first"))
    _, err = on_terminal(home, "edit", ID, code=1, EDITOR=editor(home, f'recall edit {ID} theirs; echo mine > "$1"'))
    assert contents(path) == ["first", "theirs"]
    assert "was not overwritten" in err and kept_text(err) == "mine\n"


@pytest.mark.parametrize(
    ("meanwhile", "type"),
    [
        ("exit 3", "editor"),
        (f"touch {COPY}", "syncthing_conflict"),
        (f"rm {ID}.json", "not_found"),
        (f"echo broken > {ID}.json", "invalid_record"),
        ("mv ../records ~/unmounted", "memory_folder_unavailable"),
        ('yes | head -c 2000000 >> "$1"', "too_large"),
    ],
)
def test_typed_text_survives_any_refusal(home, meanwhile, type):
    put(home, go_record())
    script = f'echo mine > "$1"; cd "{records_folder(home)}"; {meanwhile}'
    error = json.loads(on_terminal(home, "edit", "--json", ID, code=1, EDITOR=editor(home, script))[0])["error"]
    assert error["type"] == type
    assert kept_text(error["message"]).startswith("mine\n")


def test_ctrl_c_belongs_to_the_editor(home):
    path = put(home, go_record("first"))
    program = editor(home, 'trap : INT; kill -INT 0; echo second > "$1"')
    on_terminal(home, "edit", ID, EDITOR=f"'{program}'")
    assert contents(path) == ["first", "second"]


def test_the_editor_does_not_open_for_a_write_that_is_bound_to_fail(home):
    put(home, go_record())
    put(home, go_record(), COPY)
    program = editor(home, "touch ~/opened")
    assert "--global" in on_terminal(home, "remember", code=2, EDITOR=program)[1]
    assert COPY in on_terminal(home, "edit", ID, code=1, EDITOR=program)[1]
    assert not (home.path / "opened").exists()


def test_no_editor_and_a_missing_one_are_explained(home):
    assert "$EDITOR" in on_terminal(home, "remember", "--global", code=2)[1]
    assert "no-such-editor" in on_terminal(home, "remember", "--global", code=1, EDITOR="no-such-editor")[1]
    assert drafts(home) == []
