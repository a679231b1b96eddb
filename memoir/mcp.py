"""The MCP server on stdio. One process is one caller, and every request asks the session anew who that is."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from memoir.api.client import McpClient
from memoir.api.doors import Identity, report_fault
from memoir.api.tool_schemas import schemas
from memoir.errors import MemoirError

_LAST_ANSWERS_SECONDS = 10
# Clients ask the user before running a tool that may destroy something or reach outside, which they assume if not told.
_HINTS = {
    "memoir_recall": types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
    "memoir_search": types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
    "memoir_note": types.ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False),
    "memoir_link": types.ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False),
    "memoir_forget": types.ToolAnnotations(destructive_hint=True, open_world_hint=False),
}


class Caller:
    """The client at the other end: what it is told, and what it may do."""

    def __init__(self, book: Path, identity: Identity, hooks: bool, is_spare: bool = False) -> None:
        """A spare server offers nothing, because another one serves this client."""
        self._book, self._is_spare = book, is_spare
        self._client = McpClient(book, identity, hooks)

    def instructions(self) -> str | None:
        if self._is_spare:
            return None
        try:
            return self._client.instructions() or None
        except (MemoirError, OSError) as error:
            report_fault(self._book, "mcp", error)
            return None

    def tools(self) -> list[types.Tool]:
        if self._is_spare:
            return []
        try:
            offered = self._client.session.tools()
        except MemoirError:
            offered = schemas()  # the settings are broken, and a call will say so
        return [
            types.Tool(
                name=tool["name"],
                description=tool["description"],
                input_schema=tool["parameters"],
                annotations=_HINTS.get(tool["name"]),
            )
            for tool in (schema["function"] for schema in offered)
        ]

    def is_quick(self, name: str) -> bool:
        """Whether the tool takes no lock and loads no model, so that handing it to a thread would cost more than it."""
        return name == "memoir_recall" and not self._client.searches_by_meaning()

    def call(self, name: str, arguments: Mapping[str, Any]) -> types.CallToolResult:
        try:
            result = json.loads(self._client.session.call(name, arguments))
        except Exception as error:  # the SDK would tell the model nothing, and nobody reads a server's stderr
            result = {"ok": False, "error": f"memoir failed: {type(error).__name__}: {error}"}
            report_fault(self._book, "mcp", result["error"])
        content = types.TextContent(type="text", text=json.dumps(result, ensure_ascii=False))
        return types.CallToolResult(content=[content], is_error=not result["ok"])


def serve(caller: Caller) -> None:
    """Answer until stdin closes."""
    anyio.run(_serve, caller)


async def _serve(caller: Caller) -> None:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=caller.tools())

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        if caller.is_quick(call.name):
            return caller.call(call.name, call.arguments or {})
        return await anyio.to_thread.run_sync(caller.call, call.name, call.arguments or {})

    async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
        server = Server(
            "memoir",
            version=version("living-memoir"),
            instructions=caller.instructions(),
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        # At the end of its input the SDK drops what it has not answered. A note sent just before must not be lost.
        to_server, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
        answers, from_server = anyio.create_memory_object_stream[SessionMessage]()
        unanswered: set[object] = set()

        async def pass_requests() -> None:
            async with incoming, to_server:
                async for item in incoming:
                    match item:
                        case SessionMessage(message=types.JSONRPCRequest(id=id)):
                            unanswered.add(id)
                        case SessionMessage(message=types.JSONRPCNotification(params={"requestId": int(id) | str(id)})):
                            unanswered.discard(id)  # cancelled
                    await to_server.send(item)
                with anyio.move_on_after(_LAST_ANSWERS_SECONDS):
                    while unanswered:
                        await anyio.sleep(0.01)

        async def pass_answers() -> None:
            async with from_server, outgoing:
                async for item in from_server:
                    await outgoing.send(item)
                    unanswered.discard(getattr(item.message, "id", None))

        tasks.start_soon(pass_requests)
        tasks.start_soon(pass_answers)
        await server.run(requests, answers, server.create_initialization_options())
