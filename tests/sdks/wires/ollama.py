"""Ollama's own chat API."""

import json

import ollama
from ollama._types import ChatRequest, ShowRequest
from strict import check, check_object, fields_of

from . import INPUT, OUTPUT, halves

CONTENT_TYPE = "application/x-ndjson"

# The SDK lacks these. The test against a real Ollama shows that they turn silent truncation into an error.
SERVER_ONLY = {"truncate": bool, "shift": bool}


def show(body):
    check(body, ShowRequest)
    about = {"general.architecture": "llama", "llama.context_length": 131072}
    return {"model_info": about, "capabilities": ["completion", "tools", "thinking", "vision"]}


LOOKUPS = {"api/show": show}


def check_request(body):
    fields, required = fields_of(ChatRequest)
    # ChatRequest would take any mapping for a message or for the options, and wraps a picture in an object.
    exact = {"messages": list[dict], "options": ollama.Options}
    check_object(body, fields | exact | SERVER_ONLY, required)
    fields, required = fields_of(ollama.Message)
    for index, message in enumerate(body["messages"]):
        check_object(message, fields | {"images": list[bytes]}, required, f"body.messages[{index}]")


def stream(turn):
    calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in turn.calls]
    messages = [
        {"thinking": turn.thought},
        *({"content": half} for half in halves(turn.text)),
        *({"tool_calls": [call]} for call in calls),
        {},
    ]
    chunks = [
        {"model": "scripted", "message": {"role": "assistant", "content": "", **message}, "done": False}
        for message in messages
    ]
    chunks[-1].update(done=True, done_reason="stop", prompt_eval_count=INPUT, eval_count=OUTPUT)
    check(chunks, list[ollama.ChatResponse], "reply")
    return "".join(json.dumps(chunk) + "\n" for chunk in chunks), calls


def rehearse(base_url, route, body):
    known = {name: value for name, value in body.items() if name not in SERVER_ONLY}
    messages = [chunk.message for chunk in ollama.Client(base_url).chat(**known)]
    functions = [call.function for message in messages for call in message.tool_calls or []]
    return "".join(message.content for message in messages), [[each.name, each.arguments] for each in functions]
