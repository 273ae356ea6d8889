"""The harnesses that name their session in a server's environment."""

import json
import os
import re
import time

import pytest

from tests.agents.wire import Wire

QWEN = "qwen-cli-mcp-client-recall"


def found(wire):
    return {hit["cite"].partition(":")[0] for hit in wire.call("search", query="walrus")["sessions"]}


@pytest.fixture
def project(home):
    return home.repository("shop")


@pytest.mark.parametrize(("client", "is_known"), [("copilot-cli", True), ("started-from-its-shell", False)])
def test_copilots_variable_counts_only_when_copilot_calls(home, project, client, is_known):
    own = home.session("own", "Plan the walrus", harness="copilot", cwd=project)
    with Wire(home, project, client=client, env={"COPILOT_AGENT_SESSION_ID": own.id}) as wire:
        assert found(wire) == (set() if is_known else {own.ref})


def test_qwen_is_followed_into_its_next_session(home, project):
    first = home.session("first", "Plan the walrus", harness="qwen", cwd=project)
    second = home.session("second", "Feed the walrus", harness="qwen", cwd=project)
    chats = home.path / ".qwen/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "chats"
    (chats / "cut.runtime.json").write_text('{"pid": ')

    def switch(pid, started):
        runtime = {"pid": pid, "session_id": second.id, "started_at": started}
        (chats / f"{second.id}.runtime.json").write_text(json.dumps(runtime))

    with Wire(home, project, client=QWEN, env={"QWEN_CODE_SESSION_ID": first.id}) as wire:
        switch(os.getpid(), 1)  # an earlier process of the same number
        assert found(wire) == {second.ref}
        switch(os.getpid() + 1, time.time())  # another window
        assert found(wire) == {second.ref}
        switch(os.getpid(), time.time())
        assert found(wire) == {first.ref}
