//! An `ExportTraceServiceRequest` in OTLP's two encodings.

use chrono::{DateTime, Utc};
use serde_json::json;

use super::span::{Attributes, Span, Value};

const SCOPE: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const STATUS_ERROR: u64 = 2;

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Protobuf,
    Json,
}

impl Encoding {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Protobuf => "application/x-protobuf",
            Self::Json => "application/json",
        }
    }

    pub fn encode(self, resource: &Attributes, spans: &[Span]) -> Vec<u8> {
        match self {
            Self::Protobuf => {
                let scope = Message::default().nest(1, Message::default().bytes(1, SCOPE).bytes(2, VERSION));
                let scope_spans = spans.iter().fold(scope, |all, span| all.nest(2, Message::of_span(span)));
                let resource = Message::default().attributes(1, resource);
                Message::default().nest(1, Message::default().nest(1, resource).nest(2, scope_spans)).0
            }
            Self::Json => {
                let spans: Vec<_> = spans.iter().map(json_span).collect();
                let request = json!({"resourceSpans": [{
                    "resource": {"attributes": json_attributes(resource)},
                    "scopeSpans": [{"scope": {"name": SCOPE, "version": VERSION}, "spans": spans}],
                }]});
                request.to_string().into_bytes()
            }
        }
    }
}

fn nanoseconds(time: DateTime<Utc>) -> u64 {
    time.timestamp_nanos_opt().and_then(|nanoseconds| nanoseconds.try_into().ok()).unwrap_or(0)
}

/// OTLP's whole numbers are signed.
fn signed(number: u64) -> u64 {
    number.min(i64::MAX.unsigned_abs())
}

fn json_span(span: &Span) -> serde_json::Value {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    json!({
        "traceId": hex(&span.trace),
        "spanId": hex(&span.id),
        "parentSpanId": span.parent.map(|parent| hex(&parent)).unwrap_or_default(),
        "name": span.name,
        "kind": span.kind as u8,
        "startTimeUnixNano": nanoseconds(span.began).to_string(),
        "endTimeUnixNano": nanoseconds(span.ended).to_string(),
        "attributes": json_attributes(&span.attributes),
        "status": span.error.as_ref().map_or(json!({}), |message| json!({"message": message, "code": STATUS_ERROR})),
    })
}

fn json_attributes(attributes: &Attributes) -> serde_json::Value {
    let text = |text: &String| json!({"stringValue": text});
    let encode = |value: &Value| match value {
        Value::Text(one) => text(one),
        Value::Whole(number) => json!({"intValue": signed(*number).to_string()}),
        Value::Real(number) => json!({"doubleValue": number}),
        Value::Texts(texts) => json!({"arrayValue": {"values": texts.iter().map(text).collect::<Vec<_>>()}}),
    };
    attributes.iter().map(|(key, value)| json!({"key": key, "value": encode(value)})).collect()
}

/// A protobuf message. The field numbers are those of opentelemetry-proto's `trace.proto` and `common.proto`.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn of_span(span: &Span) -> Self {
        let status = span.error.as_ref().map(|message| Self::default().bytes(2, message).whole(3, STATUS_ERROR));
        Self::default()
            .bytes(1, span.trace)
            .bytes(2, span.id)
            .bytes(4, span.parent.as_slice().as_flattened())
            .bytes(5, &span.name)
            .whole(6, span.kind as u64)
            .fixed(7, nanoseconds(span.began))
            .fixed(8, nanoseconds(span.ended))
            .attributes(9, &span.attributes)
            .nest(15, status.unwrap_or_default())
    }

    fn attributes(self, field: u64, attributes: &Attributes) -> Self {
        let text = |text: &String| Self::default().bytes(1, text);
        attributes.iter().fold(self, |message, (key, value)| {
            let value = match value {
                Value::Text(one) => text(one),
                Value::Whole(number) => Self::default().whole(3, signed(*number)),
                Value::Real(number) => Self::default().fixed(4, number.to_bits()),
                Value::Texts(texts) => {
                    Self::default().nest(5, texts.iter().fold(Self::default(), |all, one| all.nest(1, text(one))))
                }
            };
            message.nest(field, Self::default().bytes(1, key).nest(2, value))
        })
    }

    fn whole(self, field: u64, number: u64) -> Self {
        self.varint(field << 3).varint(number)
    }

    fn fixed(self, field: u64, bits: u64) -> Self {
        self.varint(field << 3 | 1).raw(&bits.to_le_bytes())
    }

    fn bytes(self, field: u64, bytes: impl AsRef<[u8]>) -> Self {
        self.varint(field << 3 | 2).varint(bytes.as_ref().len() as u64).raw(bytes.as_ref())
    }

    fn nest(self, field: u64, inner: Self) -> Self {
        self.bytes(field, inner.0)
    }

    fn varint(self, number: u64) -> Self {
        if number < 0x80 { self.raw(&[number as u8]) } else { self.raw(&[number as u8 | 0x80]).varint(number >> 7) }
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }
}
