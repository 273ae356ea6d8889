"""Whatever a person typed is theirs, once, and nothing else is."""

import pytest

from tests import marks
from tests.harnesses.claude.test_sessions import prompt, reply, result, tool, write
from tests.harnesses.support import at, of_kind, only, readings, said, sessions, texts, tokens
from tests.transcripts import write_lines

REFUSED = "The user doesn't want to proceed with this tool use."


def queue(operation, content=None, **fields):
    return {"type": "queue-operation", "operation": operation, "content": content, "timestamp": at(5), **fields}


def attached(text, **fields):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text, **fields}}


def command(name, arguments):
    return f"<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"


def typed(home):
    return of_kind(only(home, "claude"), "user")


NEWS = "<task-notification>done</task-notification>\nRead the output file to retrieve the result: /o"
QUEUES = {
    "bare removal": ([queue("enqueue", "a"), queue("enqueue", "b"), queue("remove"), queue("remove")], ["a", "b"]),
    "blocks": ([queue("enqueue", [{"type": "text", "text": "a"}]), queue("remove")], ["a"]),
    "log first": ([queue("enqueue", "a"), queue("remove", "a"), attached("a")], ["a"]),
    "attachment first": ([queue("enqueue", "a"), attached("a"), queue("remove")], ["a"]),
    "typed twice": ([queue("enqueue", "a"), queue("remove"), attached("a"), reply("ok")] * 2, ["a", "a"]),
    "own turn": ([queue("enqueue", "a"), queue("enqueue", "b"), queue("dequeue"), prompt("a"), queue("remove")], "ab"),
    "taken back": ([queue("enqueue", "a"), queue("popAll", "a"), queue("enqueue", "b"), queue("remove")], ["b"]),
    "left by an earlier run": ([queue("enqueue", "a"), prompt("b"), queue("enqueue", "c"), queue("remove")], "bc"),
    "news": ([queue("enqueue", NEWS), queue("enqueue", '{"task_id":"1"}'), queue("remove"), queue("remove")], []),
    "a plugin's": ([queue("enqueue", "a"), queue("remove"), attached("a", origin={"kind": "plugin"})], []),
}


@pytest.mark.parametrize("case", QUEUES)
def test_a_queued_prompt_counts_once(tmp_path, case):
    records, expected = QUEUES[case]
    write(tmp_path, "s", prompt("go"), reply("working"), *records)
    assert typed(tmp_path) == ["go", *expected]


def test_injected_text_is_cut_out_and_no_prompt_is_dropped_for_its_start(tmp_path):
    kept = ["<system-reminder> is what?", "<bash-input> is logged", "<command-name> too", "<channel>rss</channel>"]
    write(
        tmp_path,
        "s",
        prompt('Another Claude session sent a message:\n<agent-message from="a">hello</agent-message>'),
        prompt('<teammate-message teammate_id="t">idle</teammate-message>'),
        prompt('<channel source="plugin:chat">hello</channel>'),
        prompt("The limit has reset.", promptSource="system"),
        prompt("Stop hook feedback:\n[lint]: failed"),
        prompt(NEWS),
        prompt("<ide_selection>x</ide_selection>one\n<system-reminder>y</system-reminder>"),
        prompt("[Request interrupted by user]\ntwo"),
        prompt("<system-reminder>y</system-reminder>\n" + command("/fix", "three")),
        prompt(command("/compact", "keep four")),
        {"type": "system", "subtype": "local_command", "content": command("/goal", "five")},
        prompt("Implement the following plan:\nSteps\n\nUser feedback on this plan: six", planContent="Steps"),
        *map(prompt, kept),
    )
    assert typed(tmp_path) == ["one", "two", "/fix three", "/compact keep four", "/goal five", "six", *kept]
    assert of_kind(only(tmp_path, "claude"), "plan") == ["Steps"]


def test_answers_come_with_their_notes_and_questions(tmp_path):
    ask = reply([tool("AskUserQuestion", questions=[{"question": "Store?"}])])
    noted = {"answers": {"Store?": ["SQLite", "Redis"]}, "annotations": {"Store?": {"notes": "small", "preview": "x"}}}
    write(
        tmp_path,
        "s",
        *(ask, result("AskUserQuestion", "answered", toolUseResult=noted)),
        *(ask, result("AskUserQuestion", "answered", toolUseResult={"answers": {}, "response": "neither"})),
        *(ask, result("AskUserQuestion", 'User has answered your questions: "Store?"="files". You can go on.')),
        *(reply([tool("mcp__poll__read")]), result("mcp__poll__read", "", toolUseResult={"answers": {"a": "b"}})),
    )
    assert typed(tmp_path) == ["SQLite, Redis\nsmall", "neither", "files"]
    assert texts(only(tmp_path, "claude")).count("in reply to: Store?") == 3


def test_the_reason_for_a_refusal_is_the_users_and_is_not_repeated_in_the_error(tmp_path):
    told = f"{REFUSED} To tell you how to proceed, the user said:\n"
    write(
        tmp_path,
        "s",
        reply([tool("ExitPlanMode", plan="Steps")]),
        result("ExitPlanMode", f"{told}smaller\n\nNote: The user's next message may contain a correction.", True),
        result("Edit", f"{REFUSED} The user provided the following reason for the rejection:  not there", True),
        result("Write", f"{told}later", True, userFeedback="later"),
        result("Ask", f"{told}The user wants to clarify these questions.\n- Store?\n  Answer: files", True),
        result("Bash", "the log has: The user said: hello", True),
    )
    session = only(tmp_path, "claude")
    assert of_kind(session, "user") == ["smaller", "not there", "later", "files"]
    assert of_kind(session, "error")[:4] == [REFUSED] * 4
    assert session.entries[0].status == "rejected"


def test_side_agents_count_only_their_own_calls_and_words(tmp_path):
    def agent(name, *records):
        return write(tmp_path, f"p/subagents/agent-{name}", *({**record, "sessionId": "p"} for record in records))

    turn = [prompt("go", uuid="u"), reply("done", "m1", 10, uuid="r")]
    parent = write(tmp_path, "p", *turn)
    agent("aside_question-1", *turn, prompt("<system-reminder>Be brief.</system-reminder>why?"), reply("so", "m2", 3))
    agent("acompact-2", *turn, prompt("Summarise."), reply("<summary>All.</summary>", "m3", 5))
    agent("a3", prompt('<teammate-message teammate_id="lead">test it</teammate-message>'), reply("ok", "m4"))
    found = sessions(tmp_path, "claude")
    aside = found["aside_question-1"]
    assert (texts(aside), texts(aside, "copied"), tokens(aside)[1]) == (["go", "done", "why?", "so"], ["go", "done"], 3)
    assert (said(found["acompact-2"]), tokens(found["acompact-2"])[1]) == ([("call", "compact")], 5)
    assert said(found["a3"]) == [("call", "test it"), ("assistant", "ok")]
    parent.unlink()
    assert tokens(sessions(tmp_path, "claude")["aside_question-1"])[1] == 13


def test_an_advisor_counts_once_under_its_own_model(tmp_path):
    line = reply("checked", output=9)
    steps = [{"type": "message", "output_tokens": 9}, {"type": "advisor_message", "model": "sage", "output_tokens": 40}]
    line["message"]["usage"]["iterations"] = steps
    write(tmp_path, "s", prompt("check"), line, line)
    session = only(tmp_path, "claude")
    assert {(usage.model, usage.output) for usage in session.usage} == {("opus", 9), ("sage", 40)}
    assert (len(session.usage), session.models) == (2, ["opus", "sage"])


@marks.symlinks
def test_the_older_folder_is_read_unless_it_is_the_same_one(tmp_path):
    write(tmp_path, "old", prompt("hi"))
    (tmp_path / ".config").mkdir()
    (tmp_path / ".claude").rename(tmp_path / ".config/claude")
    (tmp_path / "other/projects").mkdir(parents=True)
    (tmp_path / ".claude").symlink_to("other")
    assert list(sessions(tmp_path, "claude")) == ["old"]
    assert not sessions(tmp_path, "claude", CLAUDE_CONFIG_DIR=str(tmp_path / "other"))
    (tmp_path / ".claude").unlink()
    (tmp_path / ".claude").symlink_to(".config/claude")
    assert len(readings(tmp_path, "claude")) == 1


def test_unknown_records_are_reported_and_bookkeeping_is_not(tmp_path):
    write_lines(tmp_path / ".claude/projects/-w/side.jsonl", [{"type": "pr-link"}] * 9)
    write(tmp_path, "fine", prompt("hi"), {"type": "novelty"})
    assert list(sessions(tmp_path, "claude")) == ["fine"]
    write(tmp_path, "type", prompt("hi"), prompt("lost", type="human"))
    write(tmp_path, "block", prompt("hi"), reply([{"type": "output_text", "text": "lost"}]))
    write(tmp_path, "field", {"type": "user", "message": {"parts": ["lost"]}})
    causes = sorted(reading.cause.partition(":")[0] for reading in readings(tmp_path, "claude") if reading.skipped)
    assert causes == [
        "a record of the type 'user' has no content",
        "unknown type or role 'human' (1)",
        "unknown type or role 'output_text' (1)",
    ]


def test_an_odd_count_of_tokens_is_reported_and_costs_no_text(tmp_path):
    write(tmp_path, "s", reply("one", "m1", 7.0), reply("two", "m2", "n/a"))
    (reading,) = readings(tmp_path, "claude")
    assert (texts(reading.transcript), tokens(reading.transcript)[1]) == (["one", "two"], 7)
    assert (reading.skipped, reading.cause) == (1, "a count of tokens is not a whole number")
