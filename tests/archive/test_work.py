"""The work and the tool output of a session outlive its transcript, are masked, and are purged with it."""

import os

import pytest

from tests.archive.test_archive import lines_of
from tests.transcripts import assistant, command, delete_session, on_disk, reasoning, user

FIRST = "def moor(ship):\n    return ship.tether_length\n"
SECOND = "def moor(ship):\n    return ship.ballast_weight\n"


def come_to_rest(home):
    """Makes every transcript years old."""
    for folder in (".claude", ".grok"):
        for path in (home.path / folder).rglob("*.json*"):
            os.utime(path, (1_000_000_000, 1_000_000_000))


def expire(home, written):
    delete_session(written)
    (home.data / "index.sqlite").unlink()


def outputs(home):
    return sorted(home.data.glob("archive/*/*/*.output.zst"))


def deep_refs(recall, query):
    return [hit.ref for hit in recall.search(query, deep=True).sessions.results]


@pytest.mark.parametrize("harness", ["claude", "grok"])
def test_an_expired_session_gives_the_same_answers_from_the_archive_alone(home, harness):
    shop = home.repository("shop", "git@example.org:acme/shop.git")
    path = shop / "mooring.py"
    path.write_text(SECOND)
    written = home.session(
        "one",
        user("Moor the zeppelin."),
        reasoning("Perhaps a quokka would do."),
        on_disk(path, None, FIRST),
        command("make test", "x\n" * 1500 + "the heron is missing\n" + "y\n" * 1500, failed=True),
        on_disk(path, FIRST, SECOND, "tether_length", "ballast_weight"),
        command("make test", "3 walruses passed"),
        command("git commit -am Moor", "[main 1a2b3c4] Moor it"),
        assistant("Done."),
        harness=harness,
        cwd=shop,
    )
    come_to_rest(home)
    home.run("index")

    def answers():
        return {
            "diff": home.json("diff", written.ref)["changes"],
            "blame": home.json("blame", path)["lines"],
            "recover": home.json("recover", path),
            "entries": home.json("show", written.ref, "--deep", "--all")["entries"],
        }

    live = answers()
    expire(home, written)
    assert answers() == live
    assert [change["action"] for change in live["diff"]] == ["create", "modify"]
    assert [line["change"]["cite"] for line in live["blame"]] == [change["cite"] for change in live["diff"]]
    assert (live["recover"]["content"], live["recover"]["exact"]) == (SECOND, True)
    (hit,) = home.hits("ballast_weight")
    assert (hit["expired"], [commit["hash"] for commit in hit["commits"]]) == (True, ["1a2b3c4"])
    assert home.refs("1a2b3c4" + "d" * 33) == [written.ref]
    recall = home.api()
    for word in ("quokka", "heron", "walruses"):
        assert (recall.search(word).sessions.results, deep_refs(recall, word)) == ([], [written.ref]), word


def test_output_waits_for_a_quiet_day_an_index_and_the_setting(home):
    written = home.session("one", user("go"), command("ls", "head " + "x " * 9000 + "middle " + "y " * 9000 + "tail"))
    home.run("index")
    assert outputs(home) == []
    come_to_rest(home)
    home.run("search", "go")
    home.configure("archive.output = false")
    home.run("index")
    assert outputs(home) == []
    home.configure("")
    home.run("index")
    (path,) = outputs(home)
    made = path.stat().st_ino
    home.run("index")
    assert path.stat().st_ino == made
    os.truncate(path, path.stat().st_size - 5)
    home.run("index")
    _, line = lines_of(path)
    assert len(line["text"].encode()) <= 16_000
    expire(home, written)
    recall = home.api()
    assert [deep_refs(recall, word) for word in ("head", "middle", "tail")] == [[written.ref], [], [written.ref]]


def test_output_keeps_its_place_when_the_session_goes_on_and_its_damage_costs_only_itself(home):
    events = [user("zeppelin"), command("ls", "quokka"), assistant("Listed.")]
    home.session("one", *events)
    come_to_rest(home)
    home.run("index")
    written = home.session("one", *events, user("more"), command("pwd", "heron"))
    home.run("index")
    expire(home, written)
    entries = home.json("show", written.ref, "--deep")["entries"]
    assert [entry["text"] for entry in entries] == ["zeppelin", "ls", "quokka", "Listed.", "more", "pwd"]
    (path,) = outputs(home)
    path.write_bytes(b"not compressed")
    result = home.json("search", "zeppelin", "--deep")
    assert [hit["ref"] for hit in result["sessions"]["results"]] == [written.ref]
    assert [str(path) in warning["message"] for warning in result["warnings"]] == [True]


@pytest.mark.parametrize("harness", ["claude", "grok"])
def test_no_secret_reaches_any_of_our_files(home, harness):
    tokens = [f"ghp_{letter * 6}Zq81LmNw47XcVb20RtYu65PoKj93Hg" for letter in "abcdefg"]
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    key = f"-----BEGIN PRIVATE KEY-----\n{body}\n{body}\n-----END PRIVATE KEY-----\n"
    before = f"far = {tokens[0]}\n" + "filler\n" * 9 + "DB_PASSWORD=Tr0ub4dor83x\nold\n"
    written = home.session(
        "one",
        user("zeppelin"),
        reasoning(f"It is {tokens[1]}"),
        on_disk("/work/shop/.env", before, before.replace("old", tokens[2]), "old", tokens[2]),
        on_disk("/work/shop/key.pem", None, key),
        on_disk(f"/work/shop/{tokens[3]}.txt", None, "named\n"),
        command("env", "x" * 7975 + f" {tokens[4]} " + "y" * 20_000),  # The cut falls inside the token.
        command("make", "x " * 2000 + tokens[5] + " y" * 2000, failed=True),
        command("git commit -a", f"[main 1a2b3c4] Add {tokens[6]}"),
        harness=harness,
    )
    come_to_rest(home)
    home.run("index")
    expire(home, written)
    home.run("index")
    stored = home.stored_bytes()
    assert len(outputs(home)) == 1 and b"key.pem" in stored
    assert [secret for secret in (*tokens, body, "Tr0ub4dor83x") if secret[:12].encode() in stored] == []
    recovered = home.json("recover", "/work/shop/key.pem")
    assert (recovered["exact"], "[masked:" in recovered["content"]) == (False, True)


def test_remask_and_purge_reach_patches_whole_files_and_output(home):
    before = "ACME-1111\n" + "filler\n" * 9 + "old\n"
    change = on_disk("/work/shop/a.py", before, before.replace("old", "ACME-2222 heron"), "old", "ACME-2222 heron")
    events = [user("zeppelin"), change, command("ls", "ACME-3333 quokka"), reasoning("walrus")]
    for count in (4, 1, 4):  # What the transcript loses stays in the copy and its output.
        written = home.session("one", *events[:count])
        come_to_rest(home)
        home.run("index")
    assert len(outputs(home)) == 1
    assert all(f"ACME-{digit * 4}".encode() in home.stored_bytes() for digit in "123")
    delete_session(written)
    home.configure('masking.patterns = ["ACME-[0-9]{4}"]')
    home.run("index", "--remask", "--yes")
    stored = home.stored_bytes()
    assert (b"ACME-" in stored, b"quokka" in stored) == (False, True)
    home.run("purge", written.ref, "--yes")
    stored = home.stored_bytes()
    assert [word for word in (b"zeppelin", b"filler", b"heron", b"quokka", b"walrus") if word in stored] == []
    assert [path.suffix for path in home.data.glob("archive/*/*/*")] == [".purged"]
