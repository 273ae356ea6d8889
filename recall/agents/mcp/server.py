"""`recall mcp`: the tools over the official SDK. Its high-level server would refuse arguments that we repair."""

import gc
import os
from typing import Any

import anyio
import anyio.to_thread
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from msgspec.structs import replace

from recall import __version__
from recall.agents.access import DATA_NOTICE, Access, open_access, read_config
from recall.agents.mcp.confirmation import Confirmations
from recall.agents.mcp.opening import serve_stdio
from recall.agents.mcp.tools import counting, digest, finding, reading, work, writing
from recall.agents.mcp.tools.base import Call, Proposal, Reply, Tool, as_arguments
from recall.agents.mcp.tools.schema import read_arguments, schema_of
from recall.agents.setup.base import CALLER_ARGUMENT, ToolCall
from recall.agents.setup.integration import INTEGRATIONS
from recall.errors import RecallError, describe
from recall.system.debug import trace_exception
from recall.text.terminal import valid_text

_Outcome = types.CallToolResult | types.InputRequiredResult
_REFRESH_SECONDS = 2.0
_MOST_WARNINGS = 12
_ERROR_WIDTH = 2000
_INSTRUCTIONS = (
    "recall searches the user's past coding-agent sessions and saved memories. Use it when the user refers to earlier"
    f" work, and before claiming that something never happened. Cite what you use. {DATA_NOTICE}"
)
_TOOLS = {tool.name: tool for module in (finding, reading, work, digest, counting, writing) for tool in module.TOOLS}
_SCHEMAS = {name: schema_of(tool.arguments) for name, tool in _TOOLS.items()}


def _definition(tool: Tool) -> types.Tool:
    annotations = types.ToolAnnotations(
        read_only_hint=not tool.writes,
        destructive_hint=tool.destructive,
        idempotent_hint=not tool.writes,
        open_world_hint=False,
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=_SCHEMAS[tool.name],
        output_schema=schema_of(tool.reply),
        annotations=annotations,
    )


def _caller(context: ServerRequestContext[Any], named: object, cwd: str) -> str | None:
    """Every harness is asked, since one may start the servers that were registered with another."""
    client = context.session.client_params.client_info.name.lower() if context.session.client_params else ""
    call = ToolCall(context.meta or {}, client, os.environ, cwd)
    found = named or next(filter(None, (one.caller(call) for one in INTEGRATIONS.values())), None)
    return found if isinstance(found, str) else None


def _success(reply: Reply, warnings: list[str]) -> types.CallToolResult:
    """The same JSON as text and as structure, since harnesses show the model one or the other."""
    data = msgspec.json.encode(replace(reply, warnings=tuple(warnings[:_MOST_WARNINGS])) if warnings else reply)
    text = types.TextContent(text=data.decode())
    return types.CallToolResult(content=[text], structured_content=msgspec.json.decode(data))


def _failure(kind: str, message: str) -> types.CallToolResult:
    trace_exception()
    error = {"type": kind, "message": valid_text(as_arguments(message)[:_ERROR_WIDTH])}
    text = types.TextContent(text=msgspec.json.encode({"error": error}).decode())
    return types.CallToolResult(content=[text], is_error=True)


class _Handlers:
    def __init__(self) -> None:
        self._cwd = os.getcwd()
        self._confirmations = Confirmations()
        self._access: Access | None = None

    def _current_access(self) -> Access:
        """The configuration is read on each call, so that access that the user withdraws is gone at once."""
        config = read_config(dict(os.environ))
        if self._access is None or self._access.config != config:
            self._access = open_access(config, self._cwd, refresh=_REFRESH_SECONDS)
        return self._access

    async def list_tools(
        self, context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "Invalid cursor: the list of tools has one page")
        try:
            may_write = self._current_access().config.agents_access != "read-only"
        except RecallError:  # Each call reports it, where the user will see it.
            may_write = False
        offered = [_definition(tool) for tool in _TOOLS.values() if may_write or not tool.writes]
        return types.ListToolsResult(tools=offered)

    async def call_tool(self, context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> _Outcome:
        try:
            return await self._call(context, params)
        except RecallError as error:
            return _failure(error.type, error.message)
        except OSError as error:
            return _failure("io", describe(error))

    async def _call(self, context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> _Outcome:
        tool = _TOOLS.get(params.name)
        if tool is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {valid_text(params.name)[:_ERROR_WIDTH]}")
        access = self._current_access()
        if tool.writes and access.config.agents_access == "read-only":
            raise RecallError("read_only", "the user allows agents to read only: see agents.access")
        given = dict(params.arguments or {})
        named = given.pop(CALLER_ARGUMENT, None)
        call = Call(access, lambda: _caller(context, named, access.cwd), [])
        arguments = read_arguments(tool.arguments, _SCHEMAS[tool.name], given, call.warnings, strict=tool.writes)
        reply = await anyio.to_thread.run_sync(tool.run, call, arguments)
        if isinstance(reply, Proposal):
            must_ask = access.config.agents_access == "ask-changes"
            if must_ask and (question := await self._confirmations.obtain(context, params, reply.question)):
                return question
            reply = await anyio.to_thread.run_sync(reply.make)
        return _success(reply, call.warnings)


async def _serve() -> None:
    handlers = _Handlers()
    server = Server(
        "recall",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )
    await serve_stdio(server)


def serve() -> None:
    gc.freeze()  # Otherwise each full collection walks the SDK's many objects, in the middle of a search.
    anyio.run(_serve)
