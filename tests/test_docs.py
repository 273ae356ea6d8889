import re
from pathlib import Path

import recall
from recall.index.read.views import VIEWS

ROOT = Path(__file__).parents[1]


def test_the_python_examples_run(home, capsys):
    written = home.session("one", "plan the database migration", "One step for each release.")
    namespace = {}
    for example in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text()):
        exec(example, namespace)
    printed = capsys.readouterr().out
    expected = [
        f"{written.ref}:1 plan the",
        "2 assistant One step",
        "Goal:",
        "claude 20 None",
        "Deploy on Tuesdays.",
        "not_found",
    ]
    assert [text for text in expected if text not in printed] == []


def test_every_public_name_exists_and_every_method_is_documented():
    assert all(getattr(recall, name).__name__ == name for name in recall.__all__)
    page = (ROOT / "docs/python.md").read_text()
    assert [name for name in vars(recall.Recall) if not name.startswith("_") and f"`{name}" not in page] == []


def test_the_json_page_names_every_field_and_column(home):
    written = home.session("one", "zeppelin", "Done.", cwd=home.path)
    home.run("remember", "--global", "zeppelin")
    commands = [
        ["search", "zepelin x"],
        ["sessions"],
        ["ask", "zeppelin"],
        ["resume"],
        ["stats"],
        ["sql", "SELECT 1"],
        ["index"],
        ["doctor"],
    ]
    commands += [["show", written.ref, *flags] for flags in ([], ["--brief"], ["--outline"])] + [
        ["purge", written.ref, "--yes"]
    ]

    def names(value):
        if isinstance(value, dict):
            return set(value).union(*map(names, value.values()))
        return set().union(*map(names, value)) if isinstance(value, list) else set()

    used = names([home.json(*command) for command in commands]) | {
        name for view in VIEWS.values() for name in view.columns
    }
    assert used - set(re.findall(r"\w+", (ROOT / "docs/json.md").read_text())) == set()


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    links = [page.parent / target for page in pages for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
