"""A model on loopback that speaks the four streaming APIs, makes scripted tool calls and records what it is sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

_NUMBERS = count(1)
SUMMARY = "## Objective\n- A short chat."  # OpenCode 2 insists on the heading


class ToolUse(NamedTuple):
    name: str
    arguments: dict
    namespace: str | None = None


def _named(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _messages_stream(reply, number, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 5}
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [],
        "usage": usage,
    }
    if isinstance(reply, str):
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    else:
        block, stop = {"type": "tool_use", "id": f"toolu_{number:012}", "name": reply.name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    yield _named("message_start", message=message)
    yield _named("content_block_start", index=0, content_block=block)
    yield _named("content_block_delta", index=0, delta=delta)
    yield _named("content_block_stop", index=0)
    yield _named("message_delta", delta={"stop_reason": stop}, usage=usage)
    yield _named("message_stop")


def _responses_stream(reply, number, tokens):
    if isinstance(reply, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    else:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": reply.name, "namespace": reply.namespace}
        item["arguments"] = json.dumps(reply.arguments)
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
    yield _named("response.output_item.done", item=item)
    yield _named("response.completed", response={"id": f"resp_{number}", "usage": usage})


def _chat_stream(reply, number, tokens):
    if isinstance(reply, str):
        delta, stop = {"content": reply}, "stop"
    else:
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]}
        stop = "tool_calls"
    head = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 5, "total_tokens": tokens + 5}
    yield f"data: {json.dumps(head | {'choices': [{'index': 0, 'delta': {'role': 'assistant', **delta}}]})}\n\n"
    last = {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage}
    yield f"data: {json.dumps(head | last)}\n\n"
    yield "data: [DONE]\n\n"


def _gemini_stream(reply, number, tokens):
    part = (
        {"text": reply} if isinstance(reply, str) else {"functionCall": {"name": reply.name, "args": reply.arguments}}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 5, "totalTokenCount": tokens + 5}
    yield f"data: {json.dumps({'responseId': f'gen_{number}', 'candidates': [candidate], 'usageMetadata': usage})}\n\n"


# By the end of the path, since Gemini's has the model's name in it.
_STREAMS = {
    "/v1/messages": _messages_stream,
    "/v1/responses": _responses_stream,
    "/v1/chat/completions": _chat_stream,
    ":streamGenerateContent": _gemini_stream,
}


def _tool_count(body):
    """Gemini's API has all functions in one tool."""
    return sum(len(tool.get("functionDeclarations", [tool])) for tool in body.get("tools") or ())


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path, model, number = self.path.partition("?")[0], self.server.model, next(_NUMBERS)
        stream = next((stream for end, stream in _STREAMS.items() if path.endswith(end)), None)
        if stream is None:
            self.send_error(404)
            return
        side_call = _tool_count(body) < 2 or self.headers.get("x-grok-req-id", "").startswith("xai-")
        reply, tokens = (SUMMARY, 10) if side_call else model.answer(body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(stream(reply, number, tokens)).encode())

    def log_message(self, *_):
        pass


class MockModel:
    """`script(text)` gives the reply to a request of the main conversation, from all the text in it."""

    def __init__(self):
        self.script = lambda text: SUMMARY if "## Objective\n- [" in text else "Noted."
        self.requests = []  # the text of each
        self.next_tokens = 10  # reported once as the size of the context
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def answer(self, body):
        self.requests.append("\n".join(strings_in({key: value for key, value in body.items() if key != "tools"})))
        tokens, self.next_tokens = self.next_tokens, 10
        return self.script(self.requests[-1]), tokens

    def close(self):
        self._server.shutdown()
        self._server.server_close()
