import json

import pytest

from tests.harnesses.codex.test_sessions import A, call, count, event, header, item, message, prompt, response, write
from tests.harnesses.support import DEEP, of_kind, only, readings, said, sources, texts, tokens

REPLY = event("agent_message", message="done")


def goal(objective, status="active"):
    return event("thread_goal_updated", goal={"objective": objective, "status": status})


@pytest.mark.parametrize(
    ("recorded", "typed"),
    [
        ("# Files mentioned by the user:\n\n## a.py: a.py\n\n## My request:\nsplit it", ["split it"]),
        (
            "# Diff comments:\n\n## User Comment 1\nFile: a\nComment:\ntoo long\n\n## My request:\nfix",
            ["too long\nfix"],
        ),
        ("<environment_context>\nzsh\n</environment_context>\nsplit it", ["split it"]),
        ("split it\n<system-reminder>\nbe brief\n</system-reminder>", ["split it"]),
        ('<subagent_notification>\n{"status": "done"}\n</subagent_notification>', []),
        ("some background\n## My request:\nsplit it", None),
        ("who writes `## My request for Codex:` here?", None),
        ("<environment_context> is never closed", None),
    ],
)
def test_only_typed_text_is_a_prompt(tmp_path, recorded, typed):
    write(tmp_path, A, header(A), prompt(recorded), REPLY)
    assert of_kind(only(tmp_path, "codex"), "user") == ([recorded] if typed is None else typed)


def test_answers_come_with_their_questions_and_secret_ones_are_kept_nowhere(tmp_path):
    questions = [{"id": "port", "question": "Which port?"}, {"id": "pin", "question": "PIN?", "isSecret": True}]
    answers = {"port": {"answers": ["8080", "user_note: or higher"]}, "pin": {"answers": ["tulip"]}}
    replies = [
        {"questionItemId": json.dumps(["tool", "later", number]), "question": question["question"], "answer": answer}
        for number, (question, answer) in enumerate(zip(questions, ("9090", "tulip"), strict=True))
    ]
    write(
        tmp_path,
        A,
        header(A),
        *call("now", "request_user_input", json.dumps({"answers": answers}), questions=questions),
        *call("later", "request_user_input_async", "accepted", questions=questions),
        prompt(f"<send_user_message_question_reply>\n{json.dumps(replies)}\n</send_user_message_question_reply>\ngo"),
    )
    session = only(tmp_path, "codex", DEEP)
    assert of_kind(session, "user") == ["8080\nor higher", "9090", "go"]
    assert texts(session).count("in reply to: Which port?") == 2
    assert "tulip" not in str(texts(session))


def test_a_goal_is_said_once_and_only_if_the_user_set_it(tmp_path):
    own = [*call("g", "create_goal", "ok", objective="tidy up"), goal("tidy up")]
    twice = [prompt("/goal halve it"), goal("halve it"), REPLY, goal("ship it"), prompt("ship it")]
    write(tmp_path, A, header(A), goal("go green"), REPLY, goal("go green", "complete"), *own, *twice)
    assert of_kind(only(tmp_path, "codex"), "user") == ["go green", "/goal halve it", "ship it"]


@pytest.mark.parametrize("resumed", [False, True])
def test_messages_stand_in_for_missing_events(tmp_path, resumed):
    injected = ["# AGENTS.md instructions for /w\nrules", "<skill>\nbody\n</skill>", "<turn_aborted>x</turn_aborted>"]
    reminder = '<codex_internal_context source="goal">\n<objective>a &lt; b</objective>\n</codex_internal_context>'
    early = [message("user", text) for text in (*injected, "<div>why red?</div>", reminder, reminder)]
    later = [message("user", "again"), prompt("again"), REPLY, message("assistant", "done")] if resumed else []
    write(tmp_path, A, header(A), message("developer", "policy"), *early, message("assistant", "a class"), *later)
    expected = ["<div>why red?</div>", "a < b", "a class"]
    assert texts(only(tmp_path, "codex")) == expected + ["again", "done"] * resumed


def test_messages_stand_in_for_the_events_of_one_role(tmp_path):
    write(tmp_path, A, header(A), message("user", "hello"), REPLY, message("assistant", "done"))
    assert said(only(tmp_path, "codex")) == [("user", "hello"), ("assistant", "done")]


@pytest.mark.parametrize(
    ("record", "name"),
    [
        (event("human_message", message="lost"), "human_message"),
        (item("HumanMessage", content=[{"type": "text", "text": "lost"}]), "HumanMessage"),
        (item("UserMessage", content=[{"type": "markdown", "text": "lost"}]), "markdown"),
        (message("human", "lost"), "human"),
        (("event", {"type": "user_message", "message": "lost"}), "event"),
        (event("exec_command_end"), None),
        (response("ghost_snapshot"), None),
    ],
)
def test_unknown_names_are_reported(tmp_path, record, name):
    write(tmp_path, A, header(A), prompt("hello"), REPLY, *[record] * 6)
    [reading] = readings(tmp_path, "codex")
    assert reading.skipped == (6 if name else 0)
    assert not name or f"'{name}' (6)" in reading.cause


def test_a_conflict_copy_is_no_segment_of_its_session(tmp_path):
    records = [header(A), prompt("hello"), count(10, 10)]
    write(tmp_path, A, *records, REPLY)
    write(tmp_path, f"{A}.sync-conflict-20260601-080000-LAPTOP1", *records)
    versions = [reading.transcript for reading in readings(tmp_path, "codex")]
    assert [len(source.paths) for _, source in sources(tmp_path, "codex")] == [1, 1]
    assert [(version.id, tokens(version)[0]) for version in versions] == [(A, 10), (A, 10)]


def test_a_message_without_its_text_is_reported(tmp_path):
    write(tmp_path, A, header(A), event("user_message", words="lost"), item("UserMessage", words="lost"), REPLY)
    assert [reading.skipped for reading in readings(tmp_path, "codex")] == [2]
