import time
from types import SimpleNamespace

import pytest

from recall.api import Recall
from tests.browse.driver import install_program
from tests.transcripts import assistant, user, write_session


@pytest.fixture
def history(home):
    """Two projects, three harnesses, one session of today and a memory. `claude` is the only harness on PATH."""
    install_program(home, "claude", 'echo "claude ran in $(pwd -P) with $*"')
    install_program(home, "pbcopy", 'cat > "$HOME/clipboard"')  # the first one tried, so the real one is spared
    shop, billing = home.repository("shop"), home.repository("billing")

    def write(harness, title, text, cwd, started):
        events = [user("Please have a look."), assistant(text)]
        return write_session(home.path, harness, title, events, cwd=cwd, title=title, started=started)

    return SimpleNamespace(
        shop=shop,
        locks=write("claude", "Table locks", "The migration held a lock on orders.", shop, int(time.time()) - 600),
        invoices=write("codex", "Invoice export", "The migration of invoices is done.", billing, 1_770_000_000),
        flaky=write("pi", "Flaky checkout", "The fixture leaked a connection.", shop, 1_760_000_000),
        memory=Recall(environment=home.env).memories.remember("Every migration needs a rollback.", is_global=True),
    )
