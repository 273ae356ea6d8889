"""`setup meaning` without a network. tests/integration/test_models.py has the real download."""

import json
import shlex
import sys

import pytest

import recall
from recall.agents.setup import extras, meaning
from recall.errors import RecallError
from recall.model.progress import no_progress
from tests import marks

MODEL = "models/all-MiniLM-L6-v2"


def test_nothing_changes_without_consent_or_without_the_download(home):
    text = '# mine\n[embedding]\nprovider = "none"\n'
    config = home.configure(text)
    plan = home.json("setup", "meaning", "--dry-run")
    assert [change["path"] for change in plan["changes"]] == [str(home.data / MODEL), str(config)]
    assert '+provider = "builtin"' in plan["changes"][1]["diff"]
    assert "RECALL_EMBEDDING_PROVIDER=none" in plan["warnings"][0]["message"]
    assert "23 MB" in home.run("setup", "meaning", stdin="n\n", code=1).stdout
    assert "--hooks" in home.run("setup", "meaning", "--hooks", "all", code=2).stderr
    failed = home.json("setup", "meaning", "--yes", env={"HF_HUB_OFFLINE": "1"}, code=1)
    assert failed["error"]["type"] == "download_failed"
    assert config.read_text() == text
    assert not (home.data / MODEL).exists()


def test_remove_takes_the_model_and_the_setting_only(home):
    config = home.configure('# mine\nembedding.provider = "builtin"\nembedding.threshold = 0.5\n')
    (home.data / MODEL).mkdir(parents=True)
    (home.data / MODEL / "model.onnx").write_text("weights")
    assert home.json("setup", "meaning", "--remove", "--yes")["applied"]
    assert config.read_text() == "# mine\nembedding.threshold = 0.5\n"
    assert not (home.data / MODEL).exists()
    assert home.run("setup", "meaning", "--remove").stdout == "Nothing to change.\n"


@pytest.mark.parametrize(
    ("mark", "installer", "expected"),
    [
        ("INSTALLED", "pip", "make -C {clone} install EXTRAS=all PREFIX={root}"),
        ("pipx_metadata.json", "pip", "pipx inject recall 'onnxruntime>=1'"),
        ("uv-receipt.toml", "uv", "uv tool install --force 'recall-search[all] @ file://{root}/my%20clone'"),
        ("pyvenv.cfg", "uv", "uv pip install --python {python} 'onnxruntime>=1'"),
        ("pyvenv.cfg", "pip", "{python} -m pip install 'onnxruntime>=1'"),
    ],
)
@marks.posix_shell
def test_a_missing_extra_gets_the_command_for_this_installation(home, monkeypatch, mark, installer, expected):
    clone = home.path / "my clone"
    clone.mkdir()
    prefix = home.path / "lib/recall"
    record = prefix / "lib/python3/site-packages/recall_search-1.dist-info"
    record.mkdir(parents=True)
    (prefix / mark).touch()
    (record / "INSTALLER").write_text(installer)
    (record / "direct_url.json").write_text(json.dumps({"url": clone.as_uri()}))
    requirements = "Requires-Dist: mcp; extra == 'mcp'\nRequires-Dist: onnxruntime>=1; extra == 'semantic'\n"
    (record / "METADATA").write_text(f"Name: recall-search\n{requirements}")
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr(recall, "__file__", str(record.parent / "recall/__init__.py"))
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(RecallError) as refusal:
        meaning.MeaningSetup(home.env, no_progress, remove=False)
    command = expected.format(clone=shlex.quote(str(clone)), root=home.path, python=shlex.quote(sys.executable))
    assert f"\n  {command}" in refusal.value.message
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert extras.install_command("semantic").startswith("make install EXTRAS=all")
