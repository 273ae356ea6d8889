"""Make the README's picture of `recall browse` from made-up sessions: `make screenshot`."""

import asyncio
import os
import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from recall.api import Recall
from recall.browse.app import Browser
from tests.browse.driver import Screen
from tests.home import Home
from tests.transcripts import assistant, command, edit, user, write_session

QUERY = "databse migration rollback"
SIZE = (120, 20)
FIRST_DAY = 1_785_751_200
SESSIONS = [
    (
        "claude",
        "shop",
        "Orders table locks during deploy",
        [
            user("The deploy hung for four minutes and checkout was down. What held the lock on orders?"),
            command("psql -c 'select pid, query from pg_stat_activity where wait_event is not null'"),
            assistant("Step 0042 built an index on orders inside a transaction, which blocks every write."),
            user("Fix it, and make sure we can undo it next time."),
            edit("db/0042_orders_index.sql"),
            assistant(
                "The index is now built CONCURRENTLY. Each database migration also gets a rollback step, "
                "and CI runs both directions against a copy of staging."
            ),
            command("make db-test"),
            assistant("Up and down both pass. The longest lock is now 40 ms."),
        ],
    ),
    (
        "codex",
        "billing",
        "Move invoices to Postgres",
        [
            user("Plan the move of the invoices from MySQL to Postgres."),
            assistant("We write to both for a week, so a rollback of the database migration is one flag."),
        ],
    ),
    (
        "pi",
        "shop",
        "Flaky checkout test",
        [
            user("Why does the checkout test fail one run in ten?"),
            assistant("The fixture starts its rollback before the migration of the test database has finished."),
        ],
    ),
    (
        "opencode",
        "infra",
        "Backups before each release",
        [user("Snapshot the database before a migration runs, and keep it for two weeks.")],
    ),
    (
        "grok",
        "billing",
        "Release checklist",
        [user("Write the release checklist."), assistant("Step 4: rehearse the rollback on the staging database.")],
    ),
]
MEMORY = "Every database migration needs a rollback step."


def write_history(home: Home) -> None:
    for number, (harness, project, title, events) in enumerate(SESSIONS):
        started = FIRST_DAY - number * 9 * 86_400
        write_session(home.path, harness, title, events, cwd=f"/home/ada/{project}", title=title, started=started)
    Recall(cwd=home.path, environment=home.env).memories.remember(MEMORY, is_global=True)


async def photograph(home: Home) -> str:
    browser = Browser(partial(Recall, cwd=home.path, environment=home.env), QUERY)
    async with browser.run_test(size=SIZE) as pilot:
        screen = Screen(browser, pilot)
        await screen.settle()
        for _ in SESSIONS:
            if "[claude]" not in screen.selected:
                await screen.press("down")
        return browser.export_screenshot(title="recall browse")


def self_contained(svg: str) -> str:
    """Rich's template loads a web font, and links to Rich in a comment."""
    svg = re.sub(r"@font-face\s*{[^}]*}|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    svg = svg.replace("Fira Code, monospace", "Menlo, 'DejaVu Sans Mono', Consolas, monospace")
    return "".join(line.strip() + "\n" for line in svg.splitlines() if line.strip())


def main(target: Path) -> None:
    os.environ["TZ"] = "UTC"
    time.tzset()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        write_history(home)
        target.write_text(self_contained(asyncio.run(photograph(home))), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
