"""Serving a connection whose client may ask `server/discover`, tire of waiting, and send `initialize` after all.

The SDK lets a connection's first request fix its protocol, and would refuse that `initialize`. So discovery is answered
on a connection of its own, and the first other request decides.
"""

from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

_Incoming = SessionMessage | Exception
_Send = Callable[[SessionMessage], Awaitable[None]]


def _requested_method(item: _Incoming) -> str | None:
    if isinstance(item, SessionMessage) and isinstance(item.message, types.JSONRPCRequest):
        return item.message.method
    return None


async def _answer_alone(server: Server[Any], request: _Incoming, send: _Send) -> None:
    to_server, requests = anyio.create_memory_object_stream[_Incoming]()
    replies, from_server = anyio.create_memory_object_stream[SessionMessage]()
    async with from_server, anyio.create_task_group() as tasks, to_server:
        tasks.start_soon(server.run, requests, replies, server.create_initialization_options())
        await to_server.send(request)
        await send(await from_server.receive())


async def serve_stdio(server: Server[Any]) -> None:
    to_server, requests = anyio.create_memory_object_stream[_Incoming]()
    async with stdio_server() as (incoming, replies), anyio.create_task_group() as tasks, incoming, to_server:
        tasks.start_soon(server.run, requests, replies, server.create_initialization_options())
        is_decided = False
        async for item in incoming:
            method = _requested_method(item)
            if method == "server/discover" and not is_decided:
                await _answer_alone(server, item, replies.send)
            else:
                is_decided = is_decided or method is not None
                await to_server.send(item)
