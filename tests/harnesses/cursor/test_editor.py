import shutil
import sqlite3
from contextlib import closing

import pytest

from recall.harnesses import HARNESSES
from recall.storage.foreign import read_foreign
from recall.system.folders import application_folder
from tests.harnesses.support import changes, cost, of_kind, only, readings, said, sessions, stamps
from tests.transcripts import dumps, user, write_session
from tests.transcripts.cursor import conversation_rows, locate, put, tool

CURSOR = HARNESSES["cursor"]
HELLO = [{"type": 1, "text": "hello"}, {"type": 2, "text": "hi"}]


@pytest.fixture
def database(tmp_path):
    return locate(tmp_path, "", "", 0)


def workspace(database, name, folder, rows):
    path = database.parent.parent / "workspaceStorage" / name / "state.vscdb"
    put(path, {key: dumps(value) for key, value in rows.items()}, "ItemTable")
    path.with_name("workspace.json").write_text(dumps({"folder": folder}))


@pytest.mark.parametrize(
    ("platform", "variables", "expected"),
    [
        ("linux", {}, "/me/.config"),
        ("linux", {"XDG_CONFIG_HOME": "/x"}, "/x"),
        ("darwin", {"XDG_CONFIG_HOME": "/x"}, "/me/Library/Application Support"),
        ("win32", {"APPDATA": "/roaming"}, "/roaming"),
    ],
)
def test_the_folder_of_each_system(platform, variables, expected):
    assert application_folder({"HOME": "/me", **variables}, platform).as_posix() == expected


def test_each_list_gives_the_folder_and_the_newest_wins(tmp_path, database):
    for name in ("A", "b", "c", "d"):
        put(database, conversation_rows(name, HELLO))
    listed = [{"composerId": name} for name in "Abc"]
    workspace(database, "w1", "file:///old%20shop", {"composer.composerData": {"allComposers": listed}})
    workspace(database, "w2", "file:///new", {})
    workspace(database, "w3", "vscode-remote://ssh-remote%2Bbox/srv", {})
    moved = [{"composerId": name, "workspaceIdentifier": {"uri": {"fsPath": "/mid"}}} for name in "bc"]
    put(database, {"composer.composerHeaders": dumps({"allComposers": moved})}, "ItemTable")
    put(database, {}, header=("c", "w2", 0, 1, 1, dumps({"subagentInfo": {"parentComposerId": "A"}})))
    put(database, {}, header=("d", "w3", 0, 0, 0, None))
    found = sessions(tmp_path, "cursor")
    assert {name: one.cwd for name, one in found.items()} == {"a": "/old shop", "b": "/mid", "c": "/new", "d": ""}
    assert (found["c"].parent_id, found["c"].relation, found["c"].archived) == ("a", "subagent", True)


def test_older_layouts_and_rows_without_a_conversation(tmp_path, database):
    rows = {
        "composerData:inline": dumps({"conversation": HELLO}),
        "composerData:map": dumps({"conversationMap": dict(zip("yx", HELLO, strict=True))}),
        "composerData:draft": dumps({"fullConversationHeadersOnly": []}),
        "composerData:deleted": None,
    }
    put(database, rows)
    bubbles = [{"type": "user", "text": "hello"}, {"type": "ai", "rawText": "hi"}]
    chats = {"tabs": [{"tabId": "tab", "chatTitle": "Greeting", "bubbles": bubbles}]}
    workspace(database, "w", "file:///shop", {"workbench.panel.aichat.view.aichat.chatdata": chats})
    found = sessions(tmp_path, "cursor")
    assert sorted(found) == ["inline", "map", "tab"]
    assert all(said(one) == [("user", "hello"), ("assistant", "hi")] for one in found.values())
    assert (found["tab"].title, found["tab"].cwd) == ("Greeting", "/shop")


def test_tools_summary_and_cost(tmp_path, database):
    question = {"id": "q", "prompt": "Which store?", "options": [{"id": "a", "label": "Redis"}, {"id": "b"}]}
    bubbles = [
        HELLO[0],
        tool("run_terminal_cmd", {"command": "make"}, {"output": "no rule"}, additionalData={"status": "error"}),
        tool("edit_file", {"target_file": "/a"}, {"diff": {"chunks": [{"diffString": "-x\n+y"}]}}),
        tool("write", {"file_path": "/b", "contents": "b"}, userDecision="rejected"),
        tool("write", {"file_path": "/c", "contents": "c"}, status="loading"),
        tool("delete_file", {"relativeWorkspacePath": "/d"}),
        tool("todo_write", {"todos": [{"id": "1", "content": "Port"}, {"id": "2", "content": "Test"}]}),
        tool("todo_write", {"merge": True, "todos": [{"id": "1", "status": "completed"}]}),
        tool("create_plan", {"plan": "# Steps"}),
        tool("mcp_recall_search", {"query": "walrus"}),
        tool("ask_question", {"questions": [question]}, {"answers": [{"questionId": "q", "selectedOptionIds": ["a"]}]}),
    ]
    summary = {"summary": {"summary": "So far"}}
    put(
        database,
        conversation_rows("a", bubbles, latestConversationSummary=summary, usageData={"m": {"costInCents": 12}}),
    )
    session = only(tmp_path, "cursor")
    expected = [("/a", "modify", True), ("/b", "create", False), ("/c", "create", False), ("/d", "delete", True)]
    assert changes(session) == expected
    assert of_kind(session, "patch")[0] == "@@\n-x\n+y\n"
    assert [pair for pair in said(session) if pair[0] not in ("file", "patch")] == [
        ("user", "hello"),
        ("command", "make"),
        ("error", "no rule"),
        ("todo", "[x] Port\n[ ] Test"),
        ("plan", "# Steps"),
        ("user", "Redis"),
        ("call", "in reply to: Which store?"),
        ("summary", "So far"),
    ]
    assert cost(session) == 0.12


def test_unknown_layouts_are_reported(tmp_path, database):
    put(database, {"composerData:a": dumps({"name": "Totals", "turns": ["hello"]})})
    put(database, conversation_rows("b", [{"type": 9, "text": "hello"}]))
    assert ["may be newer" in reading.cause for reading in readings(tmp_path, "cursor")] == [True, True]
    database.unlink()
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("create table chats (text)")
    ((_, cause),) = CURSOR.scan(str(database.parent.parent)).problems
    assert "unknown database layout" in cause


def test_a_missing_message_and_a_prompt_without_text_are_counted(tmp_path, database):
    put(database, conversation_rows("a", [*HELLO, {"type": 1}]) | {"bubbleId:a:b000001": None})
    (reading,) = readings(tmp_path, "cursor")
    assert (said(reading.transcript), reading.skipped) == ([("user", "hello")], 2)


def test_only_a_conversation_that_changed_is_read_again(tmp_path, database):
    put(database, conversation_rows("a", HELLO) | conversation_rows("b", HELLO))
    before = stamps(tmp_path, "cursor")
    put(database, {"bubbleId:a:b000000": dumps({"type": 1, "text": "hallo"}), "agentKv:blob:1": "x"})
    after = stamps(tmp_path, "cursor")
    assert after["a"] != before["a"] and after["b"] == before["b"]


def test_an_idle_search_opens_no_database_and_none_reads_credentials(home, monkeypatch):
    written = home.session("a", "zeppelin", "Done.", harness="cursor")
    put(written.path, {"cursorAuth/accessToken": "secret"}, "ItemTable")
    statements = []
    connect = sqlite3.connect

    def traced(target, *arguments, **options):
        connection = connect(target, *arguments, **options)
        if "vscdb" in str(target):
            connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    assert home.api().search("zeppelin", deep=True).sessions.results
    asked = [statement for statement in statements if "ItemTable" in statement]
    assert asked and all("where key = 'composer." in one or "where key = 'workbench." in one for one in asked)
    statements.clear()
    assert home.api().search("zeppelin").sessions.results
    assert statements == []


@pytest.mark.parametrize("mode", ["wal", "delete", "truncate"])
def test_a_writer_that_holds_a_transaction_hides_only_that(home, mode):
    written = home.session("a", "zeppelin", "Done.", harness="cursor")
    with closing(sqlite3.connect(written.path, timeout=0)) as writer:
        writer.execute(f"pragma journal_mode={mode}")
        for word in ("gondola", "walrus"):
            writer.commit()
            rows = conversation_rows(word, [{"type": 1, "text": word}])
            writer.executemany("insert into cursorDiskKV values (?, ?)", rows.items())
        assert home.json("index")["warnings"] == []
        assert (len(home.refs("gondola")), home.refs("walrus")) == (1, [])
        writer.commit()
        assert len(home.refs("walrus")) == 1


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_a_commit_succeeds_in_the_middle_of_a_read(database, mode):
    put(database, {"a": "1", "b": "1"})
    with closing(sqlite3.connect(database, timeout=0)) as writer:
        writer.execute(f"pragma journal_mode={mode}")
        writer.execute("update cursorDiskKV set value = '2'")
        writer.commit()
        pending = ["3" * 9000]

        def read(connection):
            (first,) = connection.execute("select value from cursorDiskKV where key = 'a'").fetchone()
            if pending:
                writer.execute("update cursorDiskKV set value = ?", (pending.pop(),))
                writer.commit()
            return {first, *connection.execute("select value from cursorDiskKV where key = 'b'").fetchone()}

        assert len(read_foreign(str(database), read)) == 1


def test_reading_leaves_no_file_behind(tmp_path):
    path = write_session(tmp_path, "cursor", "a", [user("hello")]).path
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("pragma journal_mode=wal")
    only(tmp_path, "cursor")
    assert list(path.parent.iterdir()) == [path]


def test_a_copy_of_the_database_is_a_source_and_is_not_resumable(home):
    written = home.session("a", "zeppelin", "Done.", harness="cursor")
    copy = shutil.move(written.path, home.path / "backup.vscdb")
    home.configure(f'sources.cursor = "{copy}"')
    assert home.refs("zeppelin") == [written.ref]
    assert "pick it in the editor's history" in home.run("resume", written.ref, "--print", code=1).stderr
