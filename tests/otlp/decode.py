"""Checks an OTLP request against OpenTelemetry's definitions, and prints its spans.

Usage: decode.py MEDIA_TYPE FILE
"""

import base64
import json
import sys
from pathlib import Path

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from opentelemetry.semconv.attributes.error_attributes import ERROR_TYPE

NAMES = {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI_")} | {ERROR_TYPE}


def with_base64_ids(fields):
    """OTLP's JSON differs from protobuf's own in that ids are hexadecimal."""
    for name in fields.keys() & {"traceId", "spanId", "parentSpanId"}:
        fields[name] = base64.b64encode(bytes.fromhex(fields[name])).decode()
    return fields


def decode(media_type, body):
    if media_type == "application/json":
        return json_format.ParseDict(json.loads(body, object_hook=with_base64_ids), ExportTraceServiceRequest())
    assert media_type == "application/x-protobuf", media_type
    request = ExportTraceServiceRequest.FromString(body)
    whole = request.SerializeToString()
    request.DiscardUnknownFields()
    assert request.SerializeToString() == whole, "a field is unknown"
    return request


def plain(value):
    kind = value.WhichOneof("value")
    return [plain(item) for item in value.array_value.values] if kind == "array_value" else getattr(value, kind)


def attributes(owner):
    found = {attribute.key: plain(attribute.value) for attribute in owner.attributes}
    assert len(found) == len(owner.attributes), "an attribute is repeated"
    return found


def describe(span, root):
    found = attributes(span)
    unknown = [name for name in found if name not in NAMES and not name.startswith("agent.")]
    assert not unknown, unknown
    if "gen_ai.operation.name" in found:
        gen_ai_attributes.GenAiOperationNameValues(found["gen_ai.operation.name"])
    assert (len(span.trace_id), len(span.span_id), span.trace_id) == (16, 8, root.trace_id)
    assert span.parent_span_id == (b"" if span == root else root.span_id)
    assert 0 < root.start_time_unix_nano <= span.start_time_unix_nano
    assert span.start_time_unix_nano <= span.end_time_unix_nano <= root.end_time_unix_nano
    return found | {
        "name": span.name,
        "kind": Span.SpanKind.Name(span.kind),
        "status": Status.StatusCode.Name(span.status.code),
        "message": span.status.message,
    }


def main():
    [sent] = decode(sys.argv[1], Path(sys.argv[2]).read_bytes()).resource_spans
    [scope] = sent.scope_spans
    spans = [describe(span, scope.spans[0]) for span in scope.spans]
    print(json.dumps({"resource": attributes(sent.resource), "spans": spans}))


if __name__ == "__main__":
    main()
