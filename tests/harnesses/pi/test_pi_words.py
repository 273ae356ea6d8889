"""Whose words a Pi record holds, and what is said of one that cannot be read."""

import pytest

from tests.harnesses.pi.test_pi import USAGE, A, B, message, write
from tests.harnesses.support import of_kind, only, readings
from tests.transcripts import write_lines

TALK = [message("user", "feed the quokka"), message("assistant", "Done.")]


def asked(tool, arguments, details):
    call = {"type": "toolCall", "id": "c", "name": tool, "arguments": arguments}
    return [message("assistant", [call]), message("toolResult", "User answered", toolCallId="c", details=details)]


def test_only_a_persons_words_are_prompts(tmp_path):
    skill = {"type": "custom_message", "customType": "skill-prompt", "content": "the skill's text"}
    write(
        tmp_path,
        A,
        message("user", '<system-reminder>rules</system-reminder>\n<file name="/f">\ntext\n</file>\nstart'),
        message("user", "stop, use tabs", steering=True, attribution="user"),
        message("user", '<file name="x"> is not closed'),
        message("user", "a peer reports", attribution="agent"),
        message("user", "continue", synthetic=True),
        message("developer", "a reminder"),
        message("custom", "an extension's note", customType="note"),
        {"type": "custom_message", "customType": "async-result", "content": "a job ended"},
        skill | {"attribution": "user", "details": {"prompt": "/skill:review the cart", "args": "the cart"}},
        skill | {"attribution": "agent", "details": {"args": "loaded unasked"}},
        message("pythonExecution", code="print(1)", output="1", exitCode=0),
    )
    session = only(tmp_path, "pi")
    typed = ["start", "stop, use tabs", '<file name="x"> is not closed', "/skill:review the cart"]
    assert of_kind(session, "user") == typed
    assert of_kind(session, "command") == ["print(1)"]


def test_answers_are_prompts_beside_their_questions(tmp_path):
    several = [{"id": "a", "selectedOptions": ["Red", "Blue"]}, {"id": "b", "customInput": "by Friday"}]
    write(
        tmp_path,
        A,
        *asked("ask", {"questions": [{"id": "a", "question": "Store?"}]}, {"selectedOptions": ["Redis"]}),
        *asked("ask", {"questions": [{"id": "a", "question": "Hue?"}]}, {"results": several}),
        *asked("ask", {"question": "Away?"}, {"selectedOptions": ["Default"], "timedOut": True}),
        *asked("question", {}, {"question": "Port?", "answer": "8080"}),
        *asked("question", {}, {"question": "Cancelled?", "answer": None}),
        *asked("questionnaire", {"questions": [{"id": "q", "prompt": "Size?"}]}, {"answers": [{"label": "Large"}]}),
        *asked("calculator", {}, {"answer": "42"}),
    )
    session = only(tmp_path, "pi")
    assert of_kind(session, "user") == ["Redis", "Red\nBlue\nby Friday", "8080", "Large"]
    replies = [text.removeprefix("in reply to: ") for text in of_kind(session, "call") if text.startswith("in reply")]
    assert replies == ["Store?", "Hue?", "Port?", "Size?"]


def test_a_line_range_is_no_part_of_a_path(tmp_path):
    details = {"meta": {"source": {"type": "path", "value": "/w/till.py"}}}
    write(tmp_path, A, *asked("read", {"path": "till.py:4-9"}, details), *asked("read", {"path": "notes:1"}, {}))
    assert of_kind(only(tmp_path, "pi"), "file") == ["/w/till.py", "/w/notes:1"]


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([*TALK, message("human", "lost words")], "'human' (1)"),
        ([*TALK, TALK[0] | {"type": "msg"}], "'msg' (1)"),
        ([*TALK, *[{"type": "novel"}] * 5], "'novel' (5)"),
        ([{"type": "novel"}], "'novel' (1)"),
        ([*TALK, message("assistant", [{"type": "prose", "text": "lost words"}])], "'prose' (1)"),
        ([*TALK, {"type": "message", "body": {}}], "holds none"),
        ([*TALK, message("user", [{"type": "text", "value": "lost words"}])], "neither text nor an image"),
        ([*TALK, message("assistant")], "no content"),
        ([message("assistant", [{"type": "text", "value": "x"}], usage=USAGE | {"output": 5})], "no text was found"),
    ],
)
def test_altered_records_are_reported(tmp_path, records, cause):
    write(tmp_path, A, *records)
    (reading,) = readings(tmp_path, "pi")
    assert reading.skipped and cause in reading.cause


def test_harmless_records_and_side_files_are_silent(home):
    session = write(home.path, A, *TALK, {"type": "novel"}, message("user", [{"type": "image"}]))
    write(home.path, B, {"type": "model_change"}, message("system", "rules"))  # opened and closed
    write_lines(session.with_suffix("") / "subagent-artifacts/events.jsonl", [{"type": "turn_start"}])
    write_lines(session.with_name("log.jsonl"), [{"recordType": "message", "message": TALK[0]["message"]}])
    assert home.json("index")["warnings"] == []
    assert home.json("stats")["total"]["sessions"] == 1


def test_impossible_times_are_reported_and_lose_no_text(home):
    times = ("1970-01-02T00:00:00Z", "2150-01-01T00:00:00Z", "9999-01-01T00:00:00Z", "soon")
    write(home.path, A, *TALK, *(message("user", "wombat") | {"timestamp": time} for time in times))
    (warning,) = home.json("index")["warnings"]
    assert warning["type"] == "impossible_times" and "4 of 6 entries" in warning["message"]
    assert len(home.hits("wombat")) == 1
