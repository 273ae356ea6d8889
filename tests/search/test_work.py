import json

import pytest

from tests.transcripts import assistant, command, edit, user, write, write_lines

MODES = ["smart", "words", "literal", "regex"]
HASH = "3fa9c1d27be4408a91c0de55f7a2b6c8d9e0f1a2"


def with_call(home, name, tool, arguments):
    """A session whose second entry is a reply, followed by this call."""
    written = home.session(name, user("go on"), assistant("Here it is."), command("placeholder"))
    records = [json.loads(line) for line in written.path.read_text().splitlines()]
    records[2]["message"]["content"][0] |= {"name": tool, "input": arguments}
    write_lines(written.path, records)
    return written


@pytest.mark.parametrize("mode", MODES)
def test_a_patch_matches_by_its_changed_lines_below_prose_and_above_a_failed_one(home, mode):
    lines = ("bystander\nold", "bystander\nquokka")
    said = home.session("said", "look", "quokka")
    wrote = home.session("wrote", user("go"), edit("/work/shop/a.py", *lines), started=1_780_001_000)
    tried = home.session("tried", user("go"), edit("/work/shop/a.py", *lines, failed=True), started=1_780_002_000)
    hits = home.hits("quokka", "--match", mode)
    assert [(hit["ref"], hit.get("applied")) for hit in hits] == [
        (said.ref, None),
        (wrote.ref, True),
        (tried.ref, False),
    ]
    assert (hits[1]["excerpt"], hits[1]["path"], hits[1]["cite"]) == ("old quokka", "/work/shop/a.py", f"{wrote.ref}:2")
    assert home.hits("bystander", "--match", mode) == []
    text = home.run("search", "quokka", "--match", mode, "--kind", "patch").stdout
    assert all(part in text for part in ("patch a.py", f"recall diff {wrote.ref}:2\n", "(not applied)"))


def test_a_long_patch_does_not_lower_its_sessions_score(home):
    for name, lines in (("short", 1), ("long", 2000)):
        home.session(name, user("feed the quokka"), write("/work/shop/a.py", "a line of code\n" * lines))
    first, second = (hit["explain"] for hit in home.hits("quokka", "--explain"))
    assert first == second


def test_a_long_patch_does_not_dilute_its_turn(home):
    code = "".join(f"line number {number}\n" for number in range(2000)) + "quokka\n"
    home.session("plain", "feed the quokka", "Fed.")
    home.session("coded", user("feed the quokka"), write("/work/shop/a.py", code), assistant("Fed."))
    first, second = (hit["explain"] for hit in home.hits("quokka", "--explain"))
    assert (first["turn"], first["entry"]) == (second["turn"], second["entry"])


@pytest.mark.parametrize(
    ("kind", "tool", "arguments"),
    [
        ("plan", "ExitPlanMode", {"plan": "Move the quokka"}),
        ("todo", "TodoWrite", {"todos": [{"content": "Move the quokka", "status": "pending"}]}),
        ("call", "mcp__zoo__move", {"animal": "quokka"}),
    ],
)
def test_plans_todos_and_calls_are_found_and_shown_under_the_number_before(home, kind, tool, arguments):
    written = with_call(home, "one", tool, arguments)
    for mode in MODES:
        [hit] = home.hits("quokka", "--match", mode, "--kind", kind)
        assert (hit["kind"], hit["cite"]) == (kind, f"{written.ref}:2")
    last = home.json("show", written.ref)["entries"][-1]
    assert (last["kind"], last["status"]) == (kind, "approved" if kind == "plan" else None)


def test_a_codex_plan_is_both_a_plan_and_a_reply(home):
    written = home.session("one", "think", "A quokka reply.", harness="codex")
    item = {"type": "item_completed", "item": {"type": "Plan", "id": "p", "text": "A quokka plan."}}
    with written.path.open("a") as file:
        print(json.dumps({"timestamp": "2026-06-01T00:00:00Z", "type": "event_msg", "payload": item}), file=file)
    for mode in ("smart", "literal"):
        options = ("quokka", "--match", mode, "--group", "message")
        assert [hit["excerpt"] for hit in home.hits(*options, "--kind", "plan")] == ["A quokka plan."]
        assert len(home.hits(*options, "--kind", "assistant")) == len(home.hits(*options, "--role", "assistant")) == 2


def test_a_patch_stays_out_of_pages_and_contexts_and_is_one_message_with_its_file(home):
    written = home.session("one", user("zebra"), edit("/work/shop/quokka.py", "a", "quokka"), assistant("Done."))
    assert len(home.hits("quokka", "--group", "message")) == 1
    shown = ["user", "file", "assistant"]
    assert [entry["kind"] for entry in home.hits("zebra", "--context", "2")[0]["context"]] == shown
    assert [entry["kind"] for entry in home.json("show", written.ref)["entries"]] == shown
    assert "[2 patch · modify /work/shop/quokka.py]" in home.run("show", written.ref, "--deep").stdout


@pytest.mark.parametrize("mode", MODES[:3])
def test_a_hash_of_any_length_finds_the_session_that_made_the_commit(home, mode):
    made = home.session("made", user("commit"), command("git commit -am x", f"[main {HASH[:9]}] Feed the quokka\n"))
    home.session("talk", f"what is {HASH}, or {HASH[:7]}?", "A commit.", started=1_780_001_000)
    for typed in (HASH, HASH[:7], HASH[:9].upper()):
        hits = home.hits(typed, "--match", mode)
        assert (hits[0]["ref"], hits[0]["excerpt"]) == (made.ref, f"{HASH[:9]} Feed the quokka")
        assert [hit["ref"] for hit in hits].count(made.ref) == 1
    assert made.ref not in home.refs(HASH[:8] + "0" * 32, "--match", mode, "--kind", "commit")
    assert made.ref not in home.refs(HASH, "--match", mode, "--exclude", made.ref)


def test_sessions_and_show_list_commits(home):
    made = home.session("made", user("commit"), command("git commit -am x", "[main 3fa9c1d] Feed the quokka\n"))
    for arguments in (["sessions"], ["show", made.ref]):
        assert f"commit 3fa9c1d Feed the quokka [{made.ref}:2]" in home.run(*arguments).stdout


def test_a_brief_lists_applied_changes_only(home):
    script = "apply_patch <<'X'\n*** Begin Patch\n*** Add File: b.py\n+b\n*** End Patch\nX"
    written = home.session("one", user("go"), edit("/work/shop/a.py", failed=True), command(script))
    assert [item["text"] for item in home.json("show", written.ref, "--brief")["files"]] == ["b.py"]
