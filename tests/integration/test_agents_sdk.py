"""The server under the SDK's own client, which also checks each reply against the tool's output schema."""

import json
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters, types

from tests.home import RECALL
from tests.transcripts import assistant, command, user, write, write_session

pytestmark = [pytest.mark.integration, pytest.mark.parametrize("mode", ["auto", "legacy"])]

IMPATIENT = "import recall.agents.mcp.confirmation as c; c.ANSWER_SECONDS = 1; from recall.cli.main import main; main()"


def drive(home, mode, scenario, *, program=RECALL, **options):
    shop = home.repository("shop")
    server = StdioServerParameters(command=program[0], args=[*program[1:], "mcp"], env=home.env, cwd=shop)

    async def run():
        async with Client(server, mode=mode, **options) as client:
            await scenario(client)

    anyio.run(run)


def test_every_tool_answers_alike_in_text_and_structure(home, mode):
    home.configure('agents.access = "all"')
    events = [
        user("Why is the walrus slow?"),
        command("make", "walrus broke", True),
        assistant("The walrus is slow: triggers."),
    ]
    ref = write_session(home.path, "codex", "old", events, cwd=home.path / "shop").ref
    file = home.path / "shop/rates.py"
    content = "def yearly_interest_rate():\n    return monthly_interest_rate() * 12\n"

    async def scenario(client):
        unused = {tool.name for tool in (await client.list_tools()).tools}

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error and json.loads(result.content[0].text) == result.structured_content
            unused.discard(tool)
            return result.structured_content

        id = (await call("remember", content="A walrus fact"))["id"]
        await call("edit", id=id, content="A better walrus fact")
        await call("forget", id=id)
        assert (await call("memories", includeArchived=True))["memories"][0]["archived"]
        await call("restore", id=id)
        found = await call("search", query="walrus", limit="3")
        assert found["memories"][0]["id"] == id and found["sessions"][0]["cite"].startswith(ref)
        assert (await call("search", query="broke"))["sessions"][0]["outcome"]["cite"] == f"{ref}:4"
        assert "triggers" in (await call("ask", question="why is the walrus slow?"))["answer"]["text"]
        assert (await call("sessions"))["sessions"][0]["ref"] == ref
        assert len((await call("read", ref=ref))["entries"]) == 4
        assert (await call("outline", ref=ref))["ranges"][0]["range"] == f"{ref}:1-4"
        assert "Outcome: The walrus is slow" in (await call("brief", ref=ref))["text"]
        assert (await call("stats"))["total"]["tokens"]["input"] == 200
        assert (await call("sql", statement="select ref, null, 1.5 from sessions"))["rows"] == [[ref, None, 1.5]]
        assert (await call("pin", ref=ref))["pinned"] == [ref]
        coded = write_session(home.path, "codex", "new", [user("Add the rate"), write(file, content)], cwd=file.parent)
        file.write_text(content)
        assert "+def yearly_interest_rate" in json.dumps(await call("diff", target=coded.ref))
        assert coded.ref in json.dumps(await call("blame", path=str(file)))
        assert (await call("recover", path=str(file)))["content"] == content
        assert "Add the rate" in json.dumps(await call("digest", since="2026-01-01"))
        assert (await client.call_tool("sql", {"statement": "delete from sessions"})).is_error
        assert unused == set()

    drive(home, mode, scenario)


def test_only_a_timely_yes_allows_a_change(home, mode):
    home.configure('agents.access = "ask-changes"')

    async def answer(context, form):
        if "too late" in form.message:
            await anyio.sleep(2)
        if "declined" in form.message:
            return types.ElicitResult(action="decline")
        return types.ElicitResult(action="accept", content={"confirm": True})

    async def scenario(client):
        assert (client.protocol_version >= "2026") == (mode == "auto")
        for content in ("agreed", "declined", "too late"):
            assert (await client.call_tool("remember", {"content": content})).is_error == (content != "agreed")

    drive(home, mode, scenario, program=[sys.executable, "-c", IMPATIENT], elicitation_callback=answer)
    assert [memory["revisions"][0]["content"] for memory in home.json("list", "--all-projects")["results"]] == [
        "agreed"
    ]
