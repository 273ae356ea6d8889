"""The real ONNX model and a real Ollama, started here on a free loopback port."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.conftest import OUTER_ENVIRONMENT
from tests.search.corpus import SESSIONS

pytestmark = pytest.mark.integration
ONLINE = {name: value for name, value in OUTER_ENVIRONMENT.items() if name.startswith(("HF_", "SSL_", "REQUESTS_CA"))}
ONLINE["HF_HOME"] = str(Path(__file__).parents[2] / ".tools/cache/huggingface")
PARAPHRASES = {"buyers billed double": "webhook", "shrinking an oversized docker artifact": "docker"}


def fetch(repository, folder, home):
    options = "allow_patterns=['*.json', '*.safetensors'], ignore_patterns=['1_Pooling/*', 'onnx/*']"
    script = f"from huggingface_hub import snapshot_download as get; print(get({repository!r}, {options}))"
    done = subprocess.run(
        [sys.executable, "-c", script], env=ONLINE | {"HOME": str(home)}, stdout=subprocess.PIPE, text=True, check=True
    )
    return Path(shutil.copytree(done.stdout.strip(), folder))


@pytest.fixture(scope="module")
def real_ollama(tmp_path_factory):
    folder, program = tmp_path_factory.mktemp("ollama"), shutil.which("ollama", path=OUTER_ENVIRONMENT["PATH"])
    assert program, "ollama is not on PATH: run `make integration`"
    embedder = fetch("sentence-transformers/all-MiniLM-L6-v2", folder / "embedder", folder)
    # Ollama's import does not look into subfolders, where this model keeps its pooling settings.
    (embedder / "config.json").write_text(
        json.dumps(json.loads((embedder / "config.json").read_text()) | {"pooling_mode_mean_tokens": True})
    )
    (embedder / "modules.json").write_text((embedder / "modules.json").read_text().replace('"1_Pooling"', '"."'))
    (embedder / "Modelfile").write_text("FROM .\nPARAMETER num_ctx 256\n")
    chat = fetch("HuggingFaceTB/SmolLM2-135M-Instruct", folder / "chat", folder)
    (chat / "Modelfile").write_text("FROM .\n")
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        address = f"127.0.0.1:{placeholder.getsockname()[1]}"
    environment = {"HOME": str(folder), "PATH": os.defpath, "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([program, "serve"], env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            while "Listening on" not in (folder / "log").read_text():
                assert server.poll() is None, (folder / "log").read_text()
                time.sleep(0.1)
            for name, source in (("all-minilm", embedder), ("smol", chat)):
                subprocess.run(
                    [program, "create", name, "-f", source / "Modelfile"],
                    env=environment,
                    capture_output=True,
                    check=True,
                )
            yield f"http://{address}"
        finally:
            server.terminate()


def check_search_by_meaning(home):
    refs = {name: home.session(name, *turns).ref for name, turns in SESSIONS.items()}
    home.session("long", "连接池泄漏" * 400 + "a=b|c<d>" * 300, "Done.")
    memory = home.json("remember", "--global", "Never ship on a Friday afternoon")["id"]
    report = home.json("index")
    assert (report["warnings"], report["embeddings"]["pending"]) == ([], 0)
    for query, name in PARAPHRASES.items():
        assert home.refs(query, "--lexical-only") == []
        assert home.refs(query, "--semantic-threshold", "0.2")[0] == refs[name]
    assert (
        home.json("memory", "avoid releases before weekends", "--semantic-threshold", "0.2")["memories"]["results"][0][
            "id"
        ]
        == memory
    )
    assert home.hits("recipe for lentil soup") == []
    assert "384 dimensions" in home.run("doctor").stdout


def test_the_built_in_model_is_downloaded_on_request_and_then_used(home):
    home.env["RECALL_EMBEDDING_PROVIDER"] = "auto"
    home.env["PATH"] = str(Path(sys.executable).parent)
    assert home.json("index")["embeddings"]["provider"] == "none"
    assert home.json("index", "--download-models", env=ONLINE)["embeddings"]["provider"] == "builtin"
    check_search_by_meaning(home)


def test_setup_meaning_does_it_all_and_undoes_it(home):
    del home.env["RECALL_EMBEDDING_PROVIDER"]
    home.env["PATH"] = str(Path(sys.executable).parent)
    written = home.session("webhook", *SESSIONS["webhook"])
    assert home.json("setup", "meaning", "--yes", env=ONLINE)["applied"]
    assert home.refs("buyers billed double") == [written.ref]
    assert home.json("setup", "meaning", "--yes")["changes"] == []
    home.run("setup", "meaning", "--remove", "--yes")
    assert home.json("index")["embeddings"]["provider"] == "none"


def test_ollama_embeds(home, real_ollama):
    home.configure(f'embedding.url = "{real_ollama}"')
    home.env["RECALL_EMBEDDING_PROVIDER"] = "auto"
    check_search_by_meaning(home)


def test_ollama_summarizes_and_judges(home, real_ollama):
    home.configure(f'embedding.url = "{real_ollama}"\nllm.model = "smol"')
    written = home.session("one", *SESSIONS["migration"])
    assert home.json("summarize", "--timeout", "240")["summarized"] == [written.ref]
    assert home.json("sessions")["results"][0]["generatedSummary"]
    result = home.json("ask", "--timeout", "240", "why did we decide against triggers?")
    assert (result["judge"], result["warnings"]) == ("smol", [])
    assert all(
        passage["cite"].startswith(written.ref) for passage in filter(None, [result["answer"], *result["alternatives"]])
    )
