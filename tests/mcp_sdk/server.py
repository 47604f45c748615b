"""A server made with the official SDK: on stdio, or on the loopback port that is given."""

import sys

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("rates")


@server.tool()
def lookup(sale: str, ctx: Context) -> str:
    """The rate of a sale."""
    request = ctx.request_context
    shop = request.request.headers.get("x-shop") if request.request else None
    return f"{sale} is ten percent, over {request.protocol_version}, for {shop}"


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
