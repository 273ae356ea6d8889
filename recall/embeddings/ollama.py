"""A client for Ollama on loopback. `http.client` follows no redirect and reads no proxy variable."""

import http.client
import ipaddress
import socket
import threading
from contextlib import closing, suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from recall.errors import ModelError, RecallError, describe

Reply = TypeVar("Reply")
_REPLY_BYTES = 32_000_000


class _Model(Struct):
    name: str = ""
    digest: str = ""
    remote_host: str = ""


class _Tags(Struct):
    models: list[_Model] = []


class _Embeddings(Struct):
    embeddings: list[list[float]]


class _Message(Struct):
    content: str


class _Chat(Struct):
    message: _Message


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Ollama:
    def __init__(self, url: str) -> None:
        """Refuses any host but loopback, before a connection is made or a name is looked up."""
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port
        except ValueError as error:
            raise RecallError("invalid_config", f"embedding.url is not a URL: {error}") from error
        if parts.scheme not in ("http", "https") or not (host == "localhost" or _is_loopback(host)):
            message = f"embedding.url must be http(s) on localhost or a loopback address, not {parts.scheme}://{host}"
            raise RecallError("invalid_config", f"{message}: your text never leaves this machine")
        self.address = f"{host}:{port}" if port else host
        self._host, self._port = host, port
        self._secure = parts.scheme == "https"
        self._base = parts.path.rstrip("/")

    def digest(self, model: str, seconds: float) -> str:
        """Also makes sure that the model is installed, and runs here rather than in Ollama's cloud."""
        try:
            installed = self._call("/api/tags", None, _Tags, seconds).models
        except ModelError as error:
            if error.status in (404, 405, 501):  # a compatible server that only embeds
                return ""
            raise
        found = next((one for one in installed if one.name.lower() in (model.lower(), f"{model.lower()}:latest")), None)
        if not found:
            raise ModelError(f"Ollama has no model {model}: run `ollama pull {model}`")
        if found.remote_host or found.name.endswith(("-cloud", ":cloud")):
            message = f"{model} runs in Ollama's cloud, and your text never leaves this machine: pick a local one"
            raise ModelError(message)
        return found.digest

    def embed(self, model: str, texts: list[str], seconds: float) -> list[list[float]]:
        request = {"model": model, "input": texts, "truncate": True}
        vectors = self._call("/api/embed", request, _Embeddings, seconds).embeddings
        if len(vectors) != len(texts) or len({len(vector) for vector in vectors}) != 1 or not vectors[0]:
            raise ModelError(f"Ollama answered {len(texts)} texts with {len(vectors)} unusable vectors")
        return vectors

    def chat(self, model: str, prompt: str, seconds: float, *, tokens: int, schema: object = None) -> str:
        request = {
            "model": model,
            "messages": [{"role": "user", "content": prompt}],
            "stream": False,
            "think": False,
            "options": {"temperature": 0, "num_predict": tokens},
            **({"format": schema} if schema else {}),
        }
        return self._call("/api/chat", request, _Chat, seconds).message.content

    def _connect(self, seconds: float) -> http.client.HTTPConnection:
        kind = http.client.HTTPSConnection if self._secure else http.client.HTTPConnection
        connection = kind(self._host, self._port, timeout=seconds)
        connection.connect()
        if not _is_loopback(connection.sock.getpeername()[0]):
            connection.close()
            raise ModelError("localhost does not resolve to a loopback address here: use 127.0.0.1 in embedding.url")
        return connection

    def _exchange(self, path: str, body: Any, seconds: float) -> tuple[int, bytes]:
        with closing(self._connect(seconds)) as connection:
            link = connection.sock
            late = threading.Event()

            def cut_off() -> None:  # a socket's timeout alone would wait for ever on a reply that trickles
                late.set()
                with suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)

            timer = threading.Timer(seconds, cut_off)
            timer.daemon = True
            timer.start()
            try:
                data = None if body is None else msgspec.json.encode(body)
                method = "POST" if data else "GET"
                connection.request(method, self._base + path, data, {"Content-Type": "application/json"})
                response = connection.getresponse()
                return response.status, response.read(_REPLY_BYTES)
            finally:
                timer.cancel()
                if late.is_set():
                    raise TimeoutError

    def _call(self, path: str, body: Any, shape: type[Reply], seconds: float) -> Reply:
        where = f"Ollama at {self.address}"
        try:
            status, data = self._exchange(path, body, seconds)
            if status == 200:
                return msgspec.json.decode(data, type=shape)
        except TimeoutError as error:
            raise ModelError(f"{where} did not answer within {seconds:g} s") from error
        except OSError as error:
            raise ModelError(f"{where} cannot be reached ({describe(error)}): is `ollama serve` running?") from error
        except (http.client.HTTPException, msgspec.MsgspecError, UnicodeError) as error:
            raise ModelError(f"{where} sent a reply that makes no sense: {error}") from error
        is_redirect = 300 <= status < 400
        cause = "a redirect, which recall does not follow" if is_redirect else data[:200].decode(errors="replace")
        raise ModelError(f"{where} answered {status}: {cause.strip()}", status)
