"""The official SDK's client edits through `agent mcp`. Its user says no, and then yes."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

agent, mode = sys.argv[1:]
answers = iter(["decline", "accept"])
FIX = {"path": "discount_calculator.py", "old_string": "RATE = 0.05", "new_string": "RATE = 0.10"}


async def ask(_context, params):
    print("asked:", params.message)
    return ElicitResult(action=next(answers), content={})


async def main():
    server = StdioServerParameters(command=agent, args=["mcp"], env=dict(os.environ))
    async with Client(server, mode=mode, elicitation_callback=ask) as client:
        print(client.protocol_version, *(tool.name for tool in (await client.list_tools()).tools))
        for _ in range(2):
            result = await client.call_tool("edit_file", FIX)
            print("failed:" if result.is_error else "done:", result.content[0].text)


asyncio.run(main())
