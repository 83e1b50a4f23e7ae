"""An MCP server for the tests: `server.py stdio|stdio-current`, or `server.py current|legacy PORT` on loopback."""

import asyncio
import json
import os
import socket
import subprocess
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from starlette.responses import Response

server = MCPServer("crm", log_level="WARNING")
mode = sys.argv[1]


def trace(label):
    with open("trace.log", "a") as log:
        log.write(label + "\n")


@server.tool()
async def work(label: str, hold: bool = False) -> str:
    trace(label)
    try:
        while hold and not os.path.exists(label + ".go"):
            await asyncio.sleep(0.01)
    except asyncio.CancelledError:
        trace("cancelled " + label)
        raise
    return "did " + label


server.add_tool(work, name="work.again", annotations=ToolAnnotations(idempotent_hint=True))


@server.tool()
def refuse() -> str:
    raise ToolError("no such customer")


@server.tool()
def die() -> str:
    os._exit(3)


@server.tool()
def family() -> str:
    child = subprocess.Popen(["sleep", "120"], stdin=subprocess.DEVNULL)
    return f"{os.getpid()} {child.pid}"


@server.tool()
def whoami(ctx: Context, fail: bool = False) -> str:
    seen = f"{ctx.headers.get('x-user')} {ctx.headers.get('authorization')}"
    if fail:
        raise ToolError(seen)
    return seen


@server.tool()
async def grow(ctx: Context) -> str:
    server.add_tool(work, name="grown")
    server.remove_tool("refuse")
    await (ctx.notify_tools_changed() if mode == "current" else ctx.session.send_tool_list_changed())
    return "grew"


def over_http(port):
    inner = server.streamable_http_app()

    async def app(scope, receive, send):
        headers = dict(scope.get("headers", []))
        if mode == "legacy" and headers.get(b"mcp-method") == b"server/discover":
            return await Response("No session", 400)(scope, receive, send)
        user, is_call = headers.get(b"x-user"), headers.get(b"mcp-method") == b"tools/call"
        if user == b"stranger" or (user == b"guest" and is_call):
            quoted = b"Refused " + headers[b"authorization"] + b" with " + scope["query_string"]
            return await Response(quoted, 403)(scope, receive, send)
        if scope.get("method") == "DELETE":
            print("closed", headers[b"x-user"].decode(), flush=True)
        return await inner(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", port))
    print(f"serving http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if mode == "stdio-current" and not os.path.exists("trace.log"):
    # The SDK speaks both protocols, so the first start stands in for a server that has dropped the handshake.
    request = json.loads(sys.stdin.readline())
    if request["method"] == "initialize":
        trace("refused the handshake")
    error = {"code": -32022, "message": "Unsupported protocol version"}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "error": error}), flush=True)
elif mode.startswith("stdio"):
    server.run()
else:
    over_http(int(sys.argv[2]))
