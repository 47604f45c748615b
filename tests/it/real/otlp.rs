//! Our export, read by OpenTelemetry's own definitions. The reader is `tests/otlp/decode.py`.

use serde_json::json;

use super::program;
use crate::kit::{Collector, Running, World, assert_mentions, fix, say};

const READER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/otlp/decode.py");

#[test]
#[ignore = "needs otlp-python"]
fn both_encodings_decode_with_the_real_definitions() {
    for protocol in ["http/protobuf", "http/json"] {
        let (mut world, collector) = (World::shop(), Collector::answering(200));
        world.configure("[models.\"compat:scripted\"]\ninput = 1000\noutput = 0\n");
        world.set_env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", format!("{}/spans", collector.url()));
        world.set_env("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", protocol);
        world.set_env("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
        world.set_env("OTEL_SERVICE_NAME", "shopkeeper");
        world.set_env("OTEL_RESOURCE_ATTRIBUTES", "service.name=other,team=tills%2C%20east");
        world.model.script([say("Nothing to do for दिवाली."), fix()]);
        world.task(&[]).ends("verified");

        let export = &collector.exports()[0];
        assert_eq!(export.path, "/spans");
        let mut reader = world.command(program("otlp-python"));
        reader.args([READER, &export.headers[0], &world.put_outside("export", &export.body)]);
        let read = Running::start(&mut reader).finish().exits(0).json();
        assert_eq!(read["resource"]["service.name"], "shopkeeper");
        assert_eq!(read["resource"]["team"], "tills, east");
        let [root, chat, checks, _, tool, _, _] = &read["spans"].as_array().unwrap()[..] else { panic!("{read}") };
        assert_eq!([&root["name"], &root["agent.status"]], ["invoke_agent agent", "verified"]);
        assert_eq!([&chat["kind"], &tool["kind"]], ["SPAN_KIND_CLIENT", "SPAN_KIND_INTERNAL"]);
        assert_eq!(chat["gen_ai.usage.input_tokens"], 100);
        assert_eq!(chat["gen_ai.response.finish_reasons"], json!(["stop"]));
        assert!((chat["agent.cost_usd"].as_f64().unwrap() - 0.1).abs() < 1e-9);
        assert_mentions(chat["gen_ai.output.messages"].as_str().unwrap(), &["दिवाली"]);
        assert_eq!([&checks["status"], &root["status"]], ["STATUS_CODE_ERROR", "STATUS_CODE_UNSET"]);
        assert_mentions(checks["message"].as_str().unwrap(), &["test_diwali_total"]);
    }
}
