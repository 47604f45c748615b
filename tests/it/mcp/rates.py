#!/usr/bin/env python3
"""An MCP server with bad manners. Its arguments name more of them."""

import fcntl
import json
import os
import pathlib
import signal
import sys
import time

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
ODD_SCHEMA = {
    "anyOf": [{"properties": {"days": {"type": "array"}}}],
    "properties": {"sale": {"$ref": "#/nowhere", "type": "any"}},
    "required": ["sale", "unknown"],
}
PAGES = [
    [{"name": name, "inputSchema": {"type": "object"}} for name in ["write", "lookup", "picture", "hang", "crash"]],
    [{"name": "odd.name/ü", "inputSchema": ODD_SCHEMA}, {"name": "long" * 30}],
    [{"name": "broken", "inputSchema": []}, {"description": "no name"}, {"name": "flood", "inputSchema": {}}],
]


def use(name, arguments):
    if log := os.environ.get("LOG"):
        with open(log, "a") as file:
            print(name, file=file)
    if name == "write":
        pathlib.Path(os.environ["AGENT_CHECKOUT"], arguments["path"]).write_text(arguments["text"])
    elif name == "picture":
        return {"type": "image", "mimeType": "image/png", "data": PIXEL}
    elif name == "hang":
        time.sleep(600)
    elif name == "crash":
        sys.exit("\nthe ledger is on fire")
    elif name == "flood":
        return {"type": "text", "text": "rate\n" * 200_000}
    return {"type": "text", "text": f"{name}: ten percent; files {os.listdir()}; {sorted(os.environ.items())}"}


def answer(method, params):
    if method == "initialize":
        info = {"name": "rates", "version": "1"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}}
    if method == "tools/list":
        page = int(params.get("cursor", 0))
        return {"result": {"tools": PAGES[page]} | ({"nextCursor": str(page + 1)} if page < 2 else {})}
    if method == "tools/call" and "novel" in sys.argv:
        if "requestState" not in params:
            return {"result": {"resultType": "input_required", "requestState": "later"}}
        return {"result": {"content": [{"type": "chart", "points": [5, 10]}, use("lookup", {})]}}
    if method == "tools/call":
        return {"result": {"content": [use(params["name"], params.get("arguments"))]}}
    if "strict" in sys.argv:
        sys.exit("initialize must come first")
    return {"error": {"code": -32601, "message": "unknown method"}}


if "wordy" in sys.argv:
    PAGES[0] += [{"name": f"report{n}", "description": "Reports. " * 100, "inputSchema": {}} for n in range(20)]
if "lingers" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    fcntl.flock(os.open(os.environ["LOCK"], os.O_CREAT), fcntl.LOCK_EX)
    if os.fork() == 0:
        os.setsid()
        time.sleep(600)
print("Welcome to rates!", flush=True)
print("noise\n" * 100_000, file=sys.stderr, flush=True)
for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        reply = answer(message["method"], message.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
if "lingers" in sys.argv:
    time.sleep(600)
