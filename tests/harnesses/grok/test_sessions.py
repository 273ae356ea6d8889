import pytest

from recall.harnesses.kit.records import BUFFER
from tests.harnesses.support import START, at, cost, depends, only, said, sessions, stamps, texts, tokens
from tests.transcripts import write_lines
from tests.transcripts.records import text_block


def update(kind, time=1, stream=None, **fields):
    meta = {"agentTimestampMs": (START + time) * 1000} | ({"promptId": "p", "streamStartMs": stream} if stream else {})
    return {"update": {"sessionUpdate": kind, **fields}, "_meta": meta}


def prompt(text, flags=None, time=1, **content):
    return update("user_message_chunk", time, content={"type": "text", "text": text, "_meta": content}, _meta=flags)


def chunk(text, stream=None, **fields):
    return update("agent_message_chunk", stream=stream, content={"type": "text", "text": text}, **fields)


def turn(prompt_id, spent, ticks, time=1):
    usage = {"inputTokens": spent, "costUsdTicks": ticks and ticks * 10**10}
    return update("turn_completed", time, prompt_id=prompt_id, usage=usage | {"modelUsage": {"grok": usage}})


def write(home, name, *updates, group="%2Fw", **summary):
    folder = home / ".grok/sessions" / group / name
    write_lines(folder / "updates.jsonl", [{"params": params} for params in updates])
    write_lines(folder / "summary.json", [{"info": {"id": name}, **summary}])
    return folder


@pytest.mark.parametrize("kind", ["agent_message_chunk", "agent_thought_chunk"])
@pytest.mark.parametrize("padding", [0, BUFFER])
def test_deep_finds_a_word_that_was_flushed_in_pieces(home, kind, padding):
    pieces = [update(kind, stream=1, content=text_block(text)) for text in (" " * padding + "zep", "pe", "lin")]
    write(home.path, "s", prompt("go"), *pieces)
    assert len(home.refs("zeppelin", "--deep", "--match", "literal")) == 1


def test_chunks_join_within_one_model_call(tmp_path):
    pieces = [chunk("mig", 1), update("current_mode_update"), chunk("ration", 1), chunk(" ", 1), chunk("ok", 1)]
    unlabelled = [chunk("a"), chunk("b"), update("tool_call", title="todo_write"), chunk("c")]
    write(tmp_path, "s", *pieces, chunk("next", 2), chunk("\n", 3), *unlabelled)
    assert texts(only(tmp_path, "grok")) == ["migration ok", "next", "ab", "c"]


def test_typed_text_and_user_commands(tmp_path):
    write(
        tmp_path,
        "s",
        prompt("<fork-context>old</fork-context>look", {"promptIndex": 0}),
        prompt("here", {"promptIndex": 0}),
        prompt("The user sent a message while you were working:\n<user_query>\nand this\n</user_query>"),
        prompt("/info", {"hostTurn": True}),
        chunk("info", _meta={"hostTurn": True}),
        prompt("wake up", {"promptIndex": 1, "hideFromScrollback": True}),
        prompt("skill body", {"promptIndex": 2}, displayText="/deploy"),
        prompt("false", bash_command="false"),
        update("tool_call", toolCallId="b", rawInput={"command": "false"}, _meta={"bash_mode": True}),
        *[update("tool_call_update", toolCallId="b", rawOutput={"exit_code": 1, "output_for_prompt": "no"})] * 2,
    )
    prompts = [("user", text) for text in ("look\nhere", "and this", "/deploy")]
    assert said(only(tmp_path, "grok")) == [*prompts, ("command", "false"), ("error", "no")]


def test_old_lines_without_envelope_index_or_summary(tmp_path):
    folder = tmp_path / ".grok/sessions/long-0123456789abcdef/s"
    lines = [
        prompt("a"),
        chunk("1"),
        prompt("b"),
        chunk("2"),
        update("rewind_marker", targetPromptIndex=1),
        prompt("c"),
    ]
    write_lines(folder / "updates.jsonl", lines)
    (folder.parent / ".cwd").write_text("/long")
    session = only(tmp_path, "grok")
    assert (session.id, session.cwd, texts(session, "abandoned")) == ("s", "/long", ["b", "2"])


def test_checkpoints_count_only_inside_the_folder(tmp_path):
    names = ["compaction_checkpoints/1.json", "../outside.json", "compaction_checkpoints/missing.json"]
    folder = write(tmp_path, "s", prompt("a"), *(update("compaction_checkpoint", checkpoint_file=n) for n in names))
    before = stamps(tmp_path, "grok")
    text = "This session is being continued.\n\nSummary:\ngist\n\nSee compaction/segment_*.md"
    history = [{"synthetic_reason": "compaction_meta", "content": [{"text": words}]} for words in ("rules", text)]
    for name in names[:2]:
        write_lines(folder / name, [{"compacted_history": history}])
    assert texts(only(tmp_path, "grok")) == ["a", "gist"] and stamps(tmp_path, "grok") != before


def test_a_fork_owns_what_follows_it(tmp_path):
    lines = [prompt("old"), turn("1", 10, 1), prompt("new", time=6), turn("2", 20, 2, time=6)]
    write(tmp_path, "f", *lines, parent_session_id="p", forked_at=at(5), git_remotes=["git@host:a/b"])
    fork = only(tmp_path, "grok")
    assert (fork.relation, texts(fork, "copied"), tokens(fork)[0], cost(fork)) == ("fork", ["old"], 20, 2)
    assert (fork.cwd, fork.remote) == ("/w", "git@host:a/b")


@pytest.mark.parametrize("background", [False, True])
def test_a_parent_does_not_pay_for_its_subagent(tmp_path, background):
    spawned = update("subagent_spawned", child_session_id="c", parent_session_id="p", parent_prompt_id="1")
    finished = update("subagent_finished", child_session_id="c")
    ending = [turn("1", 70, None), finished] if background else [finished, turn("1", 100, 10)]
    folder = write(tmp_path, "p", prompt("delegate"), spawned, *ending)
    write(tmp_path, "c", prompt("task"), turn("x", 30, 3), group="%2Fother", session_kind="subagent")
    if background:
        write_lines(folder / "usage.json", [{"session": {"costUsdTicks": 10 * 10**10}}])
        write_lines(folder / "subagents/c/meta.json", [{"parent_session_id": "p"}])
    found = sessions(tmp_path, "grok")
    assert (tokens(found["p"])[0], cost(found["p"])) == (70, 7)
    assert (found["c"].relation, found["c"].parent_id) == ("subagent", "p")
    assert depends(tmp_path, "grok", "p", "c") and depends(tmp_path, "grok", "c", "p")
