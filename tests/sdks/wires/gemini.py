"""The Gemini API's streamGenerateContent."""

import json
import re

from google import genai
from google.genai import types
from strict import check, check_object

from . import CACHED, INPUT, OUTPUT, REASONING, data_events, halves, key_of

CONTENT_TYPE = "text/event-stream"

# The SDK has a type for each of these, but builds the object around them in code.
REQUEST = {
    "contents": list[types.Content],
    "systemInstruction": types.Content,
    "tools": list[types.Tool],
    "toolConfig": types.ToolConfig,
    "generationConfig": types.GenerationConfig,
}


def check_request(body):
    check_object(body, REQUEST, {"contents"})


def stream(turn):
    calls = [{"functionCall": {"id": id, "name": name, "args": args}} for id, name, args in turn.numbered_calls("fn")]
    # The signature is on the first call alone, or else on an empty part at the end.
    signed = {**(calls[0] if calls else {"text": ""}), "thoughtSignature": turn.signature}
    parts = [{"text": turn.thought, "thought": True}, *({"text": half} for half in halves(turn.text)), signed]
    chunks = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts + calls[1:]]
    chunks[-1]["candidates"][0]["finishReason"] = "STOP"
    chunks[-1]["usageMetadata"] = {
        "promptTokenCount": INPUT,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": OUTPUT - REASONING,
        "thoughtsTokenCount": REASONING,
        "totalTokenCount": INPUT + OUTPUT,
    }
    check(chunks, list[types.GenerateContentResponse], "reply")
    return data_events(chunks), [signed, *calls[1:]]


def rehearse(base_url, route, body):
    """The client also refuses the fields of its types that only Vertex AI takes."""
    settings = {name: value for name, value in body.items() if name not in ("contents", "generationConfig")}
    config = types.GenerateContentConfig.model_validate_json(json.dumps(settings | body.get("generationConfig", {})))
    config.automatic_function_calling = types.AutomaticFunctionCallingConfig(disable=True)
    contents = [types.Content.model_validate_json(json.dumps(content)) for content in body["contents"]]
    model = re.search(r"models/([^:]+)", route)[1]
    # The SDK's default is v1, which lacks the `-latest` aliases.
    options = {"base_url": base_url, "api_version": "v1beta"}
    with genai.Client(api_key=key_of("gemini"), http_options=options) as client:
        chunks = list(client.models.generate_content_stream(model=model, contents=contents, config=config))
    parts = [part for chunk in chunks for part in chunk.parts]
    text = "".join(part.text for part in parts if part.text and not part.thought)
    return text, [[part.function_call.name, part.function_call.args] for part in parts if part.function_call]
