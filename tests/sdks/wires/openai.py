"""OpenAI's Responses API."""

import json

import openai
from openai.types.responses import ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from strict import check

from . import CACHED, INPUT, OUTPUT, REASONING, halves, key_of, named_events, without_stream

CONTENT_TYPE = "text/event-stream"


def check_request(body):
    check(body, ResponseCreateParamsStreaming)


def stream(turn):
    reasoning = {
        "type": "reasoning",
        "id": f"rs_{turn.step}",
        "summary": [{"type": "summary_text", "text": turn.thought}],
        "encrypted_content": turn.signature,
    }
    message = {
        "type": "message",
        "id": f"msg_{turn.step}",
        "role": "assistant",
        "status": "completed",
        "phase": "commentary" if turn.calls else "final_answer",
        "content": [{"type": "output_text", "text": turn.text, "annotations": []}],
    }
    calls = [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
        for id, name, arguments in turn.numbered_calls("call")
    ]
    output = [reasoning, message, *calls]
    response = {
        "id": f"resp_{turn.step}",
        "object": "response",
        "created_at": 0,
        "model": "scripted",
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }
    usage = {
        "input_tokens": INPUT,
        "input_tokens_details": {"cached_tokens": CACHED, "cache_write_tokens": 100},
        "output_tokens": OUTPUT,
        "output_tokens_details": {"reasoning_tokens": REASONING},
        "total_tokens": INPUT + OUTPUT,
    }
    events = [
        ("created", {"response": {**response, "status": "in_progress", "output": []}}),
        *((kind, {"output_index": at, **fields}) for at, item in enumerate(output) for kind, fields in events_of(item)),
        ("completed", {"response": {**response, "status": "completed", "output": output, "usage": usage}}),
    ]
    events = [{"type": f"response.{kind}", "sequence_number": at, **fields} for at, (kind, fields) in enumerate(events)]
    check(events, list[ResponseStreamEvent], "reply")
    return named_events(events), [reasoning, {"phase": message["phase"]}, *({"call_id": c["call_id"]} for c in calls)]


def events_of(item):
    within = {"item_id": item["id"]}
    if item["type"] == "reasoning":
        # Only the finished item has all of the encrypted content.
        yield "output_item.added", {"item": {**item, "summary": [], "encrypted_content": "dW5maW5pc2hlZA=="}}
    elif item["type"] == "message":
        part, within = item["content"][0], {**within, "content_index": 0}
        yield "output_item.added", {"item": {**item, "status": "in_progress", "content": []}}
        yield "content_part.added", {**within, "part": {**part, "text": ""}}
        for half in halves(part["text"]):
            yield "output_text.delta", {**within, "delta": half, "logprobs": []}
        yield "output_text.done", {**within, "text": part["text"], "logprobs": []}
        yield "content_part.done", {**within, "part": part}
    else:
        yield "output_item.added", {"item": {**item, "arguments": ""}}
        for half in halves(item["arguments"]):
            yield "function_call_arguments.delta", {**within, "delta": half}
        yield "function_call_arguments.done", {**within, "arguments": item["arguments"]}
    yield "output_item.done", {"item": item}


def rehearse(base_url, route, body):
    client = openai.OpenAI(base_url=f"{base_url}/v1", api_key=key_of("openai"), max_retries=0)
    with client.responses.stream(**without_stream(body)) as events:
        response = events.get_final_response()
    calls = [[item.name, json.loads(item.arguments)] for item in response.output if item.type == "function_call"]
    return response.output_text, calls
