"""Puts one question to the user's agent command."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from evaluation.history import PROJECT
from evaluation.meter import StartServer, metered_server

_PROMPT = """\
Answer a question about my past coding sessions in the current project, "{project}". Use only recall's MCP tools.

End your reply with one JSON object, such as {{"answer": "42", "cites": ["s_3f9a1c07be42:14"]}}.
- "answer" is one bare number, with no unit or explanation. If a decision changed, give the one that stands.
- "cites" names single entries: the message or patch that holds that number and, if you needed a name from another
  session to find it, the entry that gives that name. Any other cite counts as wrong.
- If the sessions do not hold the answer, reply {{"answer": null, "cites": []}}.

Question: {question}
"""


@dataclass(frozen=True)
class Attempt:
    output: str
    failure: str | None  # The command did not finish properly.
    calls: int
    characters: int


def _write_connection(folder: Path, address: Path) -> dict[str, Path]:
    """Write what the placeholders stand for. No path but Python's own can lead to this checkout or the history."""
    relay = shutil.copy(Path(__file__).with_name("relay.py"), folder)
    server = folder / "recall-mcp"
    command = [os.path.realpath(sys.executable), "-I", str(relay), str(address)]
    server.write_text(f"#!/bin/sh\nexec {shlex.join(command)}\n")
    server.chmod(0o700)
    config = folder / "mcp.json"
    config.write_text(json.dumps({"mcpServers": {"recall": {"command": str(server), "args": []}}}))
    return {"{mcp_config}": config, "{mcp_server}": server}


def _run(command: Sequence[str], prompt: str, folder: Path, timeout: float) -> tuple[str, str | None]:
    """The command's output, and how it failed. The environment is the user's, since it holds the agent's login."""
    environment = os.environ | {"PWD": str(folder), "OLDPWD": str(folder)}
    # Files, because a child that outlives the agent would keep a pipe open.
    with TemporaryFile() as output, TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            process.communicate(prompt.encode(), timeout)
        except subprocess.TimeoutExpired:
            return "", f"no reply within {timeout:g} s"
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        errors.seek(0)
        printed = output.read().decode(errors="replace")
        complaint = errors.read().decode(errors="replace").strip() or printed.strip()
    return printed, f"exit {process.returncode}: {complaint[-300:]}" if process.returncode else None


def put_question(command: Sequence[str], question: str, start_server: StartServer, timeout: float) -> Attempt:
    with TemporaryDirectory() as workspace, TemporaryDirectory() as connection:
        address = Path(connection, "socket")
        for placeholder, path in _write_connection(Path(connection), address).items():
            command = [argument.replace(placeholder, str(path)) for argument in command]
        prompt = _PROMPT.format(project=PROJECT, question=question)
        with metered_server(address, start_server) as replies:
            output, failure = _run(command, prompt, Path(workspace), timeout)
    return Attempt(output, failure, calls=len(replies), characters=sum(map(len, replies)))
