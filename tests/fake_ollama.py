"""A server on loopback that speaks Ollama's protocol, for failures that a real one cannot be made to show."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Words of one group mean the same to this model.
SYNONYMS = {"airship": "zeppelin", "dirigible": "zeppelin"}


def vector_of(text):
    vector = [0.0] * 64
    for word in text.lower().split():
        vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % 64] += 1
    return vector


class FakeOllama(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tag = {"digest": "one"}
        self.embedded, self.prompts, self.paths = [], [], []
        self.reply = "A summary."
        self.trouble = None  # hang, redirect or fail
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.answer(200, {"models": [{"name": f"{name}:latest", **self.server.tag} for name in ("all-minilm", "chat")]})

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.paths.append(self.path)
        if server.trouble == "hang":
            server.released.wait()
        elif server.trouble:
            self.answer({"redirect": 307, "fail": 500}[server.trouble], {"error": "broken"})
        elif self.path == "/api/chat":
            server.prompts.append(body["messages"][0]["content"])
            self.answer(200, {"message": {"content": server.reply}})
        elif any(len(text) > 300 for text in body["input"]):
            self.answer(400, {"error": "the input length exceeds the context length"})
        else:
            server.embedded += body["input"]
            self.answer(200, {"embeddings": [vector_of(text) for text in body["input"]]})

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/redirected")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
