"""A scripted model on loopback that answers at once: Chat Completions for us, Responses for Codex."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
CLOSING_WORDS = "Raise the Diwali discount to 10%"
BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json
    expect: str = ""  # in its result, or the run does not count


@dataclass(frozen=True)
class Exchange:
    arrived: float
    answered: float
    size: int
    is_step: bool  # not a request for words alone, such as notes for a compaction
    last_result: str


class Model(ThreadingHTTPServer):
    def __init__(self, script: list[Call]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls = iter(script)
        self.exchanges: list[Exchange] = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"


@contextmanager
def serving(script: list[Call]) -> Iterator[Model]:
    with Model(script) as model:
        threading.Thread(target=model.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


class Handler(BaseHTTPRequestHandler):
    server: Model
    protocol_version = "HTTP/1.1"
    # Or a delayed acknowledgement would add 40 ms to a step.
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        arrived = time.perf_counter()
        request = json.loads(raw)
        is_step = bool(request.get("tools")) and request.get("tool_choice") != "none"
        call = next(self.server.calls, None) if is_step else None
        wire = responses if self.path.endswith("/responses") else chat_completions
        reply = wire(call, f"call_{len(self.server.exchanges)}", len(raw) // BYTES_PER_TOKEN).encode()
        result = last_result(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.server.exchanges.append(Exchange(arrived, time.perf_counter(), len(raw), is_step, result))
        self.wfile.write(reply)

    def log_message(self, format: str, *args: object) -> None:
        """The report is the only output."""


def last_result(request: Json) -> str:
    history = request.get("messages") or request["input"]
    results = (item for item in reversed(history) if item.get("role") == "tool" or "output" in item)
    # A compaction leaves the last result in its summary.
    item = next(results, history[-1])
    return str(item.get("output") or item.get("content"))


def chat_completions(call: Call | None, call_id: str, tokens: int) -> str:
    delta: Json = {"content": CLOSING_WORDS}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]}
    chunk = {
        "choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": 10},
    }
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


def responses(call: Call | None, call_id: str, tokens: int) -> str:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": CLOSING_WORDS}]}
    if call:
        item = {"type": "function_call", "call_id": call_id, "name": call.tool, "arguments": json.dumps(call.arguments)}
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    events: list[Json] = [
        {"type": "response.created", "response": {"id": f"response_{call_id}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"response_{call_id}", "usage": usage}},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
