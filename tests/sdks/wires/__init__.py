"""One module for each provider, with:

- `check_request(body)`, which raises `Mismatch`;
- `stream(turn)`: the reply, and the objects in it that every later request must hold unchanged;
- `rehearse(base_url, route, body)`: the text and the calls that the SDK's client reads from that reply.
"""

import base64
import json
from dataclasses import dataclass

# Of every reply. Input includes what was cached, and output includes reasoning.
INPUT, CACHED, OUTPUT, REASONING = 1000, 600, 50, 20


def key_of(provider):
    return f"not-a-real-key-for-{provider}"


@dataclass
class Turn:
    step: int
    by: str
    text: str
    calls: list

    @property
    def thought(self):
        return f"Private thought {self.step} of {self.by}."

    @property
    def signature(self):
        """Has `+` and `/`, which a change of alphabet would not leave alone."""
        return base64.b64encode(b"\xfb\xff\xfe" + f"signature {self.step} of {self.by}".encode()).decode()

    def numbered_calls(self, prefix):
        return [(f"{prefix}_{self.step}_{index}", *call) for index, call in enumerate(self.calls)]


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def named_events(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def data_events(events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def without_stream(body):
    return {name: value for name, value in body.items() if name != "stream"}
