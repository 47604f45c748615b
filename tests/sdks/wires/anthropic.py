"""Anthropic's Messages API."""

import json

import anthropic
from anthropic.types import RawMessageStreamEvent
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from strict import check

from . import CACHED, INPUT, OUTPUT, halves, key_of, named_events, without_stream

CONTENT_TYPE = "text/event-stream"


def check_request(body):
    check(body, MessageCreateParamsStreaming)


def stream(turn):
    blocks = [
        {"type": "thinking", "thinking": turn.thought, "signature": turn.signature},
        {"type": "redacted_thinking", "data": turn.signature},
        {"type": "text", "text": turn.text},
        *(
            {"type": "tool_use", "id": id, "name": name, "input": arguments}
            for id, name, arguments in turn.numbered_calls("toolu")
        ),
    ]
    usage = {
        "input_tokens": INPUT - CACHED - 100,
        "cache_creation_input_tokens": 100,
        "cache_read_input_tokens": CACHED,
        "output_tokens": 1,
    }
    message = {"type": "message", "id": f"msg_{turn.step}", "role": "assistant", "model": "scripted", "content": []}
    stop_reason = "tool_use" if turn.calls else "end_turn"
    events = [
        {"type": "message_start", "message": {**message, "usage": usage}},
        *({"index": index, **event} for index, block in enumerate(blocks) for event in events_of(block)),
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]
    check(events, list[RawMessageStreamEvent], "reply")
    return named_events([events[0], {"type": "ping"}, *events[1:]]), blocks


def events_of(block):
    empty, deltas = {}, []
    if block["type"] == "thinking":
        empty = {"thinking": "", "signature": ""}
        deltas = [{"type": "thinking_delta", "thinking": half} for half in halves(block["thinking"])]
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    elif block["type"] == "text":
        empty = {"text": ""}
        deltas = [{"type": "text_delta", "text": half} for half in halves(block["text"])]
    elif block["type"] == "tool_use":
        empty = {"input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(json.dumps(block["input"]))]
    yield {"type": "content_block_start", "content_block": {**block, **empty}}
    yield from ({"type": "content_block_delta", "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop"}


def rehearse(base_url, route, body):
    client = anthropic.Anthropic(base_url=base_url, api_key=key_of("anthropic"), max_retries=0)
    with client.messages.stream(**without_stream(body)) as events:
        blocks = events.get_final_message().content
    text = "".join(block.text for block in blocks if block.type == "text")
    return text, [[block.name, block.input] for block in blocks if block.type == "tool_use"]
