"""Groq's Chat Completions."""

import json

import groq
from groq.types.chat import ChatCompletionChunk
from groq.types.chat.completion_create_params import CompletionCreateParams
from strict import check

from . import CACHED, INPUT, OUTPUT, data_events, halves, key_of

CONTENT_TYPE = "text/event-stream"


def check_request(body):
    check(body, CompletionCreateParams)


def stream(turn):
    calls = [
        {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, (id, name, arguments) in enumerate(turn.numbered_calls("fc"))
    ]
    deltas = [
        {"role": "assistant", "reasoning": turn.thought},
        *({"content": half} for half in halves(turn.text)),
        *({"tool_calls": [call]} for call in calls),
        {},
    ]
    chunk = {"id": f"chatcmpl-{turn.step}", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    chunks = [{**chunk, "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks[-1]["choices"][0]["finish_reason"] = "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    chunks[-1]["x_groq"] = {"usage": {**usage, "prompt_tokens_details": {"cached_tokens": CACHED}}}
    check(chunks, list[ChatCompletionChunk], "reply")
    return data_events(chunks) + "data: [DONE]\n\n", [{"id": call["id"]} for call in calls]


def rehearse(base_url, route, body):
    client = groq.Groq(base_url=base_url, api_key=key_of("groq"), max_retries=0)
    deltas = [chunk.choices[0].delta for chunk in client.chat.completions.create(**body)]
    functions = [call.function for delta in deltas for call in delta.tool_calls or []]
    text = "".join(delta.content or "" for delta in deltas)
    return text, [[function.name, json.loads(function.arguments)] for function in functions]
