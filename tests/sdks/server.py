"""Stands in for every provider on the loopback address, with the provider's official SDK as the judge.

    server.py SCRIPT LOG

A request to /PROVIDER/... must fit that SDK's request types. The SDK's client then sends the same request to
/rehearsal/PROVIDER/..., and must read the script's next turn from the stream. Only then does the caller get the same
bytes. LOG gets a line for each request.
"""

import importlib
import json
import sys
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from strict import Mismatch
from wires import Turn

KEY_AND_VERSION_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "anthropic-version")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        _, provider, route = self.path.split("/", 2)
        if provider == "rehearsal":
            self.server.rehearsed = self.envelope(route.split("/", 1)[1])
            return self.send(200, *self.server.staged)
        entry = {"provider": provider, "body": body}
        try:
            answer = self.answer(importlib.import_module(f"wires.{provider}"), route, entry)
        except Exception as error:  # noqa: BLE001 (whatever an SDK raises is a finding)
            entry["problem"] = str(error) if isinstance(error, Mismatch) else traceback.format_exc()
            # No client tries again after this status, or adapts its request and so hides the problem.
            answer = as_json(418, {"error": {"message": entry["problem"]}})
        with self.server.log.open("a") as log:
            print(json.dumps(entry), file=log)
        self.send(*answer)

    def answer(self, wire, route, entry):
        server, provider, body = self.server, entry["provider"], entry["body"]
        if lookup := getattr(wire, "LOOKUPS", {}).get(route):
            return as_json(200, lookup(body))
        wire.check_request(body)
        turn = Turn(server.step, **server.script[server.step])
        if turn.by != provider:
            return as_json(401, {"error": {"message": "This key has been revoked."}})

        stream, kept = wire.stream(turn)
        server.staged = (wire.CONTENT_TYPE, stream.encode())
        heard = wire.rehearse(f"{server.origin}/rehearsal/{provider}", route, body)
        if heard != (turn.text, turn.calls):
            raise Mismatch("reply", f"the SDK read {heard}")
        if self.envelope(route) != server.rehearsed:
            raise Mismatch("envelope", f"{self.envelope(route)}, where the SDK sends {server.rehearsed}")
        entry.update(kept=kept, private=[turn.signature, turn.thought])
        server.step += 1
        return 200, *server.staged

    def envelope(self, route):
        return route, {name: self.headers[name] for name in KEY_AND_VERSION_HEADERS if name in self.headers}

    def send(self, status, content_type, content):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def as_json(status, value):
    return status, "application/json", json.dumps(value).encode()


def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.script, server.log, server.step = json.loads(sys.argv[1]), Path(sys.argv[2]), 0
    server.origin = f"http://127.0.0.1:{server.server_port}"
    server.log.with_name("origin").write_text(server.origin)
    print("listening", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
