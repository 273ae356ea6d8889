import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.agents.setup.base import OwnLaunch
from recall.agents.setup.jsonc import Document
from recall.agents.setup.registration import toml_server

LAUNCH = OwnLaunch(["/bin/recall"], {"RECALL_CONFIG": 'a"b\\c'}, frozenset())
TEXT = st.text('a/*"\\,:{}[] é', max_size=5)
VALUES = st.recursive(
    st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n", "\r\n  ", ' // c, "}\n', "/* c ] */", " /* c\n */ "])


@settings(max_examples=150)
@given(st.dictionaries(TEXT, VALUES, max_size=3), VALUES, st.booleans(), st.data())
def test_an_edit_changes_one_value_and_keeps_every_comment(members, value, trailing_comma, data):
    def spaced(*tokens):
        return "".join(data.draw(GAPS) + token for token in tokens) + data.draw(GAPS)

    body = ",".join(spaced(json.dumps(key), ":", json.dumps(item)) for key, item in members.items())
    text = spaced("{", body + "," * (trailing_comma and bool(members)), "}")
    document = Document(text, lenient=True)
    document.set(["new", "list", 0], value)
    assert document.get([]) == members | {"new": {"list": [value]}}
    document.set(["new", "list", 1], "second")
    document.delete(["new", "list", 0])
    assert document.get(["new"]) == {"list": ["second"]}
    document.delete(["new", "list", 0])
    assert document.get([]) == members
    assert "".join(document.text.split()) == "".join(text.split())
    for key in members:
        document.delete([key])
    assert document.get([]) == {}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a = 1",
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\n',
        '[mcp_servers]\nrecall = { command = "recall", args = ["mcp"] }\n',
        '[mcp_servers."recall"]\ncommand = "recall"\nargs = [\n  "mcp",\n]\n'
        '\n# kept\n[b]\n[mcp_servers.recall.env]\nA = "1"\n',
        'note = """\n[mcp_servers.recall]\nx = 1\n"""\n',
    ],
)
def test_any_layout_of_toml_keeps_its_meaning(text):
    def others(toml):
        data = tomllib.loads(toml)
        return data, {name: entry for name, entry in data.pop("mcp_servers", {}).items() if name != "recall"}

    added = toml_server(Path(), LAUNCH).revise(text)
    assert tomllib.loads(added)["mcp_servers"]["recall"]["env"]["RECALL_CONFIG"] == 'a"b\\c'
    removed = toml_server(Path(), None).revise(added)
    assert "recall" not in tomllib.loads(removed).get("mcp_servers", {})
    assert others(removed) == others(added) == others(text)
    assert ("# kept" in removed) == ("# kept" in text)
