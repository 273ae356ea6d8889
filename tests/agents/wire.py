"""A bare MCP client. It starts at once, unlike the SDK's, and can send what that one would not."""

import json
import subprocess

ENVELOPE = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


class Wire:
    def __init__(self, home, cwd, *, client="test", capabilities=None, env=None, discover=False):
        self.process = home.start("mcp", cwd=cwd, env=env, stdin=subprocess.PIPE, stderr=None)
        self.answer = None  # to a request for confirmation
        self.questions = []
        hello = {"protocolVersion": "2025-06-18", "capabilities": capabilities or {}}
        hello["clientInfo"] = {"name": client, "version": "1"}
        if discover:  # as a client that gives up waiting for the answer, and falls back to the older handshake
            self._send(id="discover", method="server/discover", params={"_meta": ENVELOPE})
            self._send(id="hello", method="initialize", params=hello)
            self.opening = {reply["id"]: reply for reply in (self._receive(), self._receive())}
        else:
            self.request("initialize", hello)
        self._send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=60)

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def _receive(self):
        return json.loads(self.process.stdout.readline())

    def request(self, method, params):
        self._send(id="asked", method=method, params=params)
        while (message := self._receive()).get("method"):
            self.questions.append(message["params"]["message"])
            self._send(id=message["id"], result=self.answer)
        assert "result" in message, message
        return message["result"]

    def at_once(self, method, all_params):
        """Whole replies, in the order of the requests, all of which are sent before any is read."""
        for number, params in enumerate(all_params):
            self._send(id=number, method=method, params=params)
        return sorted((self._receive() for _ in all_params), key=lambda reply: reply["id"])

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list", {})["tools"]}

    def call(self, tool, meta=None, **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments, "_meta": meta or {}})
        reply = json.loads(result["content"][0]["text"])
        assert bool(result.get("isError")) == ("error" in reply)
        assert "error" in reply or reply == result["structuredContent"]
        return reply

    def pages(self, tool, **arguments):
        replies = [self.call(tool, **arguments)]
        while "next" in replies[-1]:
            arguments |= replies[-1]["next"]
            replies.append(self.call(tool, **arguments))
            assert len(replies) < 100
        return replies
