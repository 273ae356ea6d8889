import json
import time

from markdown_it import MarkdownIt

from tests import marks
from tests.agents.wire import Wire
from tests.transcripts import assistant, command, edit, iso, rewind, user

MIDNIGHT = 1_780_012_800  # 2026-05-29, in UTC
DAY = 86_400
EVER = ("--since", "2026-01-01")


def parts(home, *flags, **options):
    """Each day's part of each session, by its date and ref."""
    days = home.json("digest", *flags, **options)["days"]
    return {
        (day["date"], session["ref"]): session | {"project": project["project"]}
        for day in days
        for project in day["projects"]
        for session in project["sessions"]
    }


def texts(items):
    return [item["text"] for item in items]


def test_each_local_day_has_its_own_part_with_subagents_and_without_copies(home):
    parent = home.session(
        "parent",
        user("Add a coupon field"),
        edit("/work/shop/cart.py"),
        edit("/work/shop/refused.py", failed=True),
        assistant("Perfect!\n## Summary\nAdded the **field** to src/**/*.py."),
        user("Paint it purple"),
        assistant("Painted."),
        rewind(),
        user("thanks!"),
        assistant("You're welcome."),
        user("Commit the coupons", at=MIDNIGHT + 600),
        command("git commit -m 'Add coupons'", "[main 1a2b3c4] Add coupons", at=MIDNIGHT + 605),
        assistant("Committed.", at=MIDNIGHT + 610),
        started=MIDNIGHT - 3600,
    )
    work = ["You are a tester", edit("/work/shop/test_cart.py"), assistant("Done.")]
    home.session("child", *work, parent=parent, relation="subagent", started=MIDNIGHT + 601, model="small")
    fork = home.session("fork", "Try vouchers", "Tried.", parent=parent, relation="fork", started=MIDNIGHT + 900)
    home.session("chat", "hello", "Hi!", started=MIDNIGHT)

    found = parts(home, *EVER)
    assert list(found) == [("2026-05-28", parent.ref), ("2026-05-29", parent.ref), ("2026-05-29", fork.ref)]
    first, second, forked = found.values()
    assert first["requests"] == [{"cite": f"{parent.ref}:1", "text": "Add a coupon field"}]
    assert (texts(first["files"]), first["commits"]) == (["cart.py"], [])
    assert first["outcome"]["text"] == "Summary: Added the field to src/**/*.py."
    assert (texts(second["requests"]), texts(second["files"])) == (["Commit the coupons"], ["test_cart.py"])
    assert texts(second["commits"]) == ["1a2b3c4 Add coupons"]
    assert (texts(forked["requests"]), forked["files"], forked["commits"]) == (["Try vouchers"], [], [])

    if not marks.WINDOWS:  # Its zone is not set by TZ.
        assert {date for date, _ in parts(home, *EVER, env={"TZ": "JST-9"})} == {"2026-05-29"}
    assert list(parts(home, "--before", "2026-05-28")) == [("2026-05-28", parent.ref)]
    alone = parts(home, "--since", "2026-05-29", "--no-subagents", "--exclude", fork.ref)
    assert [part["files"] for part in alone.values()] == [[]]


def test_an_unfinished_todo_is_open(home):
    session = home.session("one", "Add coupons", command("TODO"), assistant("Added the field."))
    todos = [{"content": "Add the field", "status": "completed"}, {"content": "Test it", "status": "pending"}]
    records = [json.loads(line) for line in session.path.read_text().splitlines()]
    for record in records:
        for block in record.get("message", {}).get("content", ()):
            if isinstance(block, dict) and block["type"] == "tool_use":
                block.update(name="TodoWrite", input={"todos": todos})
    session.path.write_text("".join(json.dumps(record) + "\n" for record in records))
    assert [texts(part["open"]) for part in parts(home, *EVER).values()] == [["Test it"]]


def test_a_request_without_a_result_is_open_unless_that_came_after_midnight(home):
    late = home.session("late", user("Add coupons"), assistant("Added.", at=MIDNIGHT + 5), started=MIDNIGHT - 60)
    cut = home.session("cut", "Add vouchers", command("make"), started=MIDNIGHT - 60)
    found = parts(home, *EVER)
    assert found["2026-05-28", late.ref]["open"] == []
    assert texts(found["2026-05-28", cut.ref]["open"]) == ["No result for: Add vouchers"]


def test_the_default_is_every_project_since_yesterday_and_other_words_are_a_search(home):
    shop = home.repository("shop", "git@example.org:acme/shop.git")
    now = int(time.time()) - 60
    home.session("old", "Check the digest header", "Checked.", cwd=shop, started=now - 3 * DAY)
    assert "--since 7d" in home.run("digest").stdout
    here = home.session("here", "Fix the cart", "Fixed.", cwd=shop, started=now)
    hostile = "Escape <!-- and **[a](b) in `__init__` \x1b[2J"
    there = home.session("there", hostile, "Done.", harness="codex", cwd=home.path, started=now - 60)
    found = parts(home, cwd=shop)
    assert [(ref, part["project"]) for (_, ref), part in found.items()] == [
        (there.ref, str(home.path)),
        (here.ref, "example.org/acme/shop"),
    ]
    assert [ref for _, ref in parts(home, "--project", ".", cwd=shop)] == [here.ref]
    assert home.api().digest(harness="claude").days[0].date == iso(now)[:10]

    assert f"Fix the cart [{here.ref}:1]" in home.run("digest").stdout
    page = MarkdownIt().render(home.run("digest", "--markdown").stdout)
    assert "<strong>Escape &lt;!-- and **[a](b) in <code>__init__</code></strong>" in page
    assert "<h3>acme/shop</h3>" in page
    assert len(home.json("digest", "header")["sessions"]["results"]) == 1
    home.run("digest", "--json", "--markdown", code=2)


def test_the_tool_pages_and_keeps_to_the_scope(home):
    shop = home.repository("shop", "git@example.org:acme/shop.git")
    talk = [text for step in range(9) for text in (f"Rework step {step} " + "of the cart " * 30, "Done.")]
    refs = [home.session(f"s{n}", *talk, cwd=shop, started=MIDNIGHT + n * 600).ref for n in range(10)]
    home.session("foreign", "Guard the vault", "Done.", cwd=home.repository("bank"), started=MIDNIGHT)
    home.configure('agents.scope = "project"')
    home.run("index")  # The server spends only so long on it.
    with Wire(home, shop) as wire:
        replies = wire.pages("digest", since="2026-01-01", project="bank")
    listed = [session for reply in replies for session in reply["sessions"]]
    assert len(replies) > 1
    assert [session["ref"] for session in listed] == refs
    assert listed[0]["omitted"] == {"requests": 3}
    assert listed[0]["requests"][-1].startswith("Rework step 8")
