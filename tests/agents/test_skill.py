import shlex
from importlib.resources import files

from tests.transcripts import assistant, user, write, write_session

SKILL = (files("recall.agents") / "SKILL.md").read_text()
SCHEMA = "CREATE TABLE orders (id);\nCREATE TABLE customers (id);\n"


def test_the_skill_is_short():
    assert len(SKILL.split()) < 600


def test_every_example_in_the_skill_runs(home):
    shop = home.repository("shop")
    (shop / "db").mkdir()
    (shop / "db/schema.sql").write_text(SCHEMA)
    events = [user("Migrate"), write(shop / "db/schema.sql", SCHEMA), assistant("Done")] * 5
    ref = write_session(home.path, "codex", "old", events, cwd=shop).ref
    memory = home.json("remember", "A fact", cwd=shop)["id"]
    lines = SKILL.replace("s_3f9a1c07be42", ref).replace("m_ab12cd", memory).splitlines()
    examples = [shlex.split(line)[1:] for line in lines if line.startswith("recall ")]
    assert len(examples) > 10
    for arguments in examples:
        home.run(*arguments, cwd=shop)
