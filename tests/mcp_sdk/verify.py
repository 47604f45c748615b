"""The official SDK's client asks `agent mcp` for the proof, and prints its progress."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

agent, mode = sys.argv[1:]


async def show(_progress, _total, message):
    print("progress:", message)


async def main():
    server = StdioServerParameters(command=agent, args=["mcp"], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        result = await client.call_tool("verify", {}, progress_callback=show)
    print("status:", result.structured_content["status"])


asyncio.run(main())
