"""What a fork copied counts once, whichever of its relatives are left."""

from tests.transcripts import OUTPUT, iso, uuid, write_lines

START = 1_780_000_000
DAY = 86_400


def turn(word, seconds, output):
    usage = {"output": output, "cost": {"total": output / 100}}
    reply = {"role": "assistant", "content": "Done.", "model": f"{word}-model", "usage": usage}
    messages = [{"role": "user", "content": f"feed the {word}"}, reply]
    return [{"type": "message", "timestamp": iso(START + seconds), "message": message} for message in messages]


def pi_session(home, name, started, records, **header):
    first = {"type": "session", "version": 3, "id": uuid(name), "timestamp": iso(START + started), "cwd": "/w"}
    return write_lines(home.path / f".pi/agent/sessions/--w--/2026_{uuid(name)}.jsonl", [first | header, *records])


def outputs(home, *names):
    """Each session's output tokens, on which every report must agree."""
    listed = home.json("sessions", "--sort", "tokens")["results"]
    by_id = {session["sessionId"]: session["tokens"]["output"] for session in listed}
    total = sum(by_id.values())
    assert list(by_id.values()) == sorted(by_id.values(), reverse=True)
    assert round(sum(session["cost"] or 0 for session in listed) * 100) == total
    assert home.json("stats")["total"]["tokens"]["output"] == total
    query = "SELECT (SELECT sum(output_tokens) FROM usage), sum(output_tokens) FROM sessions"
    assert home.json("sql", query)["rows"] == [[total, total]]
    return [by_id[uuid(name)] for name in names]


def test_copies_count_under_the_eldest_holder(home):
    first = turn("quokka", 10, 1)
    second = turn("wombat", 20, 10)
    parent = {"parentSession": f"/gone/2026_{uuid('parent')}.jsonl"}
    pi_session(home, "elder", 5 * DAY, first + turn("emu", 5 * DAY + 1, 100), **parent)
    pi_session(home, "younger", 6 * DAY, first + second + turn("kiwi", 6 * DAY + 1, 1000), **parent)
    assert outputs(home, "elder", "younger") == [101, 1010]
    early = ("--before", iso(START + DAY))
    assert home.json("stats", *early)["total"]["tokens"]["output"] == 11
    assert home.json("stats", "--model", "wombat")["total"]["tokens"]["output"] == 10
    assert [hit["sessionId"] for hit in home.hits("quokka", *early)] == [uuid("elder")]

    pi_session(home, "grandparent", 0, first)
    assert outputs(home, "grandparent", "elder", "younger") == [1, 100, 1010]
    pi_session(home, "parent", 15, first + second, parentSession=f"/gone/2026_{uuid('grandparent')}.jsonl")
    assert outputs(home, "grandparent", "parent", "elder", "younger") == [1, 10, 100, 1000]


def test_siblings_that_cannot_name_their_parent_share_its_turns(home):
    for days, name in enumerate(("elder", "younger"), 1):
        records = turn("quokka", 10, 1) + turn(name, days * DAY + 1, 100)
        pi_session(home, name, days * DAY, records, version=1, branchedFrom="/gone/2026_x.jsonl")
    assert outputs(home, "elder", "younger") == [101, 100]
    assert [hit["sessionId"] for hit in home.hits("quokka")] == [uuid("elder")]


def test_the_archive_keeps_a_forks_copies_and_its_parents_claim(home):
    def spent():
        return {one["ref"]: one["tokens"]["output"] for one in home.json("sessions")["results"]}

    parent = home.session("parent", "feed the quokka", "Done.")
    fork = home.session("fork", "and the emu", "Done.", parent=parent, relation="fork", started=START + DAY)
    parent.path.unlink()
    assert spent() == {fork.ref: 2 * OUTPUT}
    fork.path.unlink()
    home.run("index", "--rebuild")
    assert spent() == {fork.ref: 2 * OUTPUT}

    parent = home.session("parent", "feed the quokka", "Done.")
    home.run("index")
    parent.path.unlink()
    home.run("index", "--rebuild")
    assert spent() == {parent.ref: OUTPUT, fork.ref: OUTPUT}
