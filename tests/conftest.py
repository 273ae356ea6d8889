import os

import pytest
from hypothesis import settings

from tests.fake_ollama import FakeOllama
from tests.home import Home
from tests.marks import WINDOWS
from tests.spelling import printed

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

collect_ignore = ["integration"] if WINDOWS else []  # They cannot even be imported there.

# What tests that install or download things need from outside. `Home` passes none of it on to recall.
OUTER_ENVIRONMENT = dict(os.environ)


@pytest.fixture
def tmp_path(tmp_path):
    return printed(tmp_path)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A temporary home. This process moves into it too, so that in-process tests cannot see the real one."""
    home = Home(tmp_path / "home")
    for name in [name for name in os.environ if not name.startswith("PYTEST_")]:
        monkeypatch.delenv(name)
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(home.path)
    return home


@pytest.fixture
def ollama(home):
    """A fake Ollama that `home` is configured to use, for embeddings and as its language model."""
    server = FakeOllama()
    home.configure(f'embedding.url = "{server.url}"\nllm.model = "chat"')
    home.env["RECALL_EMBEDDING_PROVIDER"] = "ollama"
    yield server
    server.stop()
