import pytest

from tests.harnesses.grok.test_sessions import chunk, prompt, turn, update, write
from tests.harnesses.support import at, of_kind, only, readings, said, sessions

QUESTIONS = [
    {"id": "p", "question": 'Which "port"?', "options": [{"id": "o1", "label": "8080"}]},
    {"id": "h", "question": "Which host?"},
]
ANSWERED = "User has answered your questions: {}. You can now continue with the user's answers in mind."


def tool(name, arguments, result):
    content = [{"type": "content", "content": {"type": "text", "text": result}}]
    return (
        update("tool_call", toolCallId="c", title=name, rawInput=arguments),
        update("tool_call_update", toolCallId="c", status="completed", content=content),
    )


@pytest.mark.parametrize(
    ("result", "typed"),
    [
        (
            ANSWERED.format('"Which "port"?"="8080", "Which host?"="Other" user notes: the "new" one'),
            '8080\nthe "new" one',
        ),
        (
            ANSWERED.format('"Which "port"?"="8080" selected preview:\nport = "x"\n user notes: for now'),
            "8080\nfor now",
        ),
        ("User questions responses:\nQuestion p: Selected option(s) o1\nQuestion h: any", "8080\nany"),
        ('Questions asked:\n- "Which "port"?"\n  Answer: 8080\n- "Which host?"\n  (No answer provided)', "8080"),
        ("User declined to answer the questions.", None),
    ],
)
def test_answers_in_each_form_of_result(tmp_path, result, typed):
    write(tmp_path, "s", *tool("ask_user_question", {"questions": QUESTIONS}, result))
    session = only(tmp_path, "grok")
    assert of_kind(session, "user") == ([typed] if typed else [])
    assert not typed or of_kind(session, "call")[-1].startswith('in reply to: Which "port"?')


def test_the_reason_for_sending_a_plan_back(tmp_path):
    refused = tool("exit_plan_mode", {"plan": "one"}, "The user wants to revise the plan. The user said:\nno cron")
    approved = tool("exit_plan_mode", {"plan": "two"}, "Approved.\n\n# Plan\nThe user said: hurry")
    write(tmp_path, "s", *refused, *approved)
    assert said(only(tmp_path, "grok")) == [("plan", "one"), ("user", "no cron"), ("plan", "two")]


def test_only_typed_text_is_a_prompt(tmp_path):
    reminder = "<system-reminder>\nA goal has been set: {}\n\nYou are working directly on this goal\n</system-reminder>"
    recorded = [
        prompt("<system-reminder>\nplan mode\n</system-reminder>\nsplit it"),
        prompt("The user interrupted the previous turn:\n<user_query>\nstop\n</user_query>\nMake sure to go on."),
        prompt("<system-reminder>\nThis is a scheduled task execution (task 1).\n</system-reminder>\n\npoll"),
        prompt("poll", displayAsCron=True),
        prompt("The user approved the plan. Implement the plan in plan.md."),
        update("goal_updated", objective="go green"),
        prompt(reminder.format("go green")),
        update("goal_updated", objective="go green", status="complete"),
        prompt(reminder.format("ship it\n\nby noon")),
    ]
    write(tmp_path, "s", *[line for record in recorded for line in (record, chunk("ok"))])
    assert of_kind(only(tmp_path, "grok"), "user") == ["split it", "stop", "go green", "ship it\n\nby noon"]


@pytest.mark.parametrize(
    ("record", "lost"),
    [
        (update("human_chunk", content={"type": "text", "text": "lost"}), 6),
        (update("user_message_chunk", content={"type": "markdown", "text": "lost"}), 6),
        (update("agent_message_chunk", content=[{"type": "text", "text": "lost"}]), 6),
        (update("user_message_chunk", content={"type": "text", "words": "lost"}), 6),
        (update("something_new"), 6),
        (update("hook_execution"), 0),
        (update("user_message_chunk", content={"type": "image"}), 0),
    ],
)
def test_unknown_names_are_reported(tmp_path, record, lost):
    write(tmp_path, "s", prompt("hello"), chunk("ok"), *[record] * 6)
    assert [reading.skipped for reading in readings(tmp_path, "grok")] == [lost]


def test_a_fork_keeps_the_usage_of_its_copies_apart(tmp_path):
    turns = [prompt("old"), turn("a", 10, 1), prompt("new", time=9), turn("b", 20, 2, time=9)]
    write(tmp_path, "s", *turns, parent_session_id="gone", forked_at=at(5))
    session = only(tmp_path, "grok")
    assert [(call.input, call.cost) for call in session.usage if not call.copied] == [(20, 2)]
    assert [(call.input, call.cost) for call in session.usage if call.copied] == [(10, 1)]


def test_a_typed_command_that_also_runs_recall_is_read_like_the_agents(tmp_path):
    script = "recall search tulip && make"
    output = {"exit_code": 2, "output_for_prompt": "s_3f9a1c07be42:1 tulip\nmake: no rule"}
    result = update("tool_call_update", toolCallId="b", rawOutput=output)
    call = {"toolCallId": "b", "title": "run_terminal_command", "rawInput": {"command": script}}
    typed = [prompt(script, bash_command=script), update("tool_call", **call, _meta={"bash_mode": True})]
    write(tmp_path, "typed", *typed, result)
    write(tmp_path, "agents", update("tool_call", **call), result)
    found = sessions(tmp_path, "grok")
    assert said(found["typed"]) == said(found["agents"])
    assert of_kind(found["typed"], "command") == ["recall … && make"]
