"""Serves `recall mcp` on a socket and counts what it returns, out of the agent's reach."""

import json
import socket
import socketserver
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

StartServer = Callable[[], subprocess.Popen[bytes]]


def _tool_text(line: bytes) -> str | None:
    """The text of a tool's reply, failed or not. Its structured twin says the same, and is not counted again."""
    content = json.loads(line).get("result", {}).get("content")
    return None if content is None else "".join(block["text"] for block in content)


def _pass_requests(connection: socket.socket, requests: IO[bytes]) -> None:
    with suppress(ConnectionError), requests:
        while data := connection.recv(65536):
            requests.write(data)
            requests.flush()


@contextmanager
def metered_server(address: Path, start_server: StartServer) -> Iterator[list[str]]:
    """Yield the tools' replies, which are complete once the block ends. Each connection gets its own server."""
    replies: list[str] = []
    servers: list[subprocess.Popen[bytes]] = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with suppress(ConnectionError), start_server() as server:
                assert server.stdin and server.stdout
                servers.append(server)
                threading.Thread(target=_pass_requests, args=(self.request, server.stdin), daemon=True).start()
                for line in server.stdout:
                    if line.endswith(b"\n") and (text := _tool_text(line)) is not None:
                        replies.append(text)
                    self.request.sendall(line)

    with socketserver.ThreadingUnixStreamServer(str(address), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield replies
        finally:
            listener.shutdown()
            for server in servers:
                server.kill()  # A harness's background process may hold its connection open.
