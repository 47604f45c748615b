//! A run as a web page, and as spans.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;
use std::sync::mpsc::channel;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::kit::{
    CALCULATOR, Collector, TASK, TEST, World, assert_mentions, assert_omits, call, fix, later, read, say, set_rate,
    write,
};

const SECRET: &str = "c0llector+Pass/4711==";
const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";

fn page(world: &World, run: &str) -> String {
    let file = world.path("run.html");
    world.agent(&["runs", "show", run, "--html", file.to_str().unwrap()]).exits(0);
    fs::read_to_string(file).unwrap()
}

fn traced() -> (World, Collector) {
    let (mut world, collector) = (World::shop(), Collector::answering(200));
    world.set_env(ENDPOINT, collector.url());
    world.set_env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json");
    (world, collector)
}

fn each<'a>(spans: &'a [Value], field: &str) -> Vec<&'a str> {
    spans.iter().filter_map(|span| span[field].as_str()).collect()
}

#[test]
fn the_page_tells_the_whole_run_and_keeps_text_as_text() {
    let world = World::shop();
    let markup = "</pre><script>alert(1)</script>\"><a href=x>";
    world.model.script([call(markup, json!({markup: markup})), write("notes.txt", markup), fix(), say(markup)]);
    let picture = world.put_outside("shot.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    let run = world.task(&["--image", &picture]).ends("verified").field("run");
    let whole = page(&world, &run);
    assert_mentions(&whole, &[TASK, "default-src 'none'", "system prompt", "test_diwali_total", "100 in · 10 out"]);
    assert_mentions(&whole, &["added\">+DIWALI_DISCOUNT_RATE = 0.10", "+&lt;/pre&gt;&lt;script", "data:image/png;"]);
    assert_omits(&whole, &["<script", "<a href=x", "src=\"http", "href=\"http"]);

    fs::remove_dir_all(world.path("shop/.git")).unwrap();
    assert_mentions(&page(&world, &run), &["no longer stored", "test_diwali_total"]);
    let nowhere = world.path("missing/run.html");
    world.agent(&["runs", "show", &run, "--html", nowhere.to_str().unwrap()]).is_refused(&["cannot write"]);
}

#[test]
fn the_page_marks_what_a_rewind_dropped_and_diffs_from_where_it_led() {
    let world = World::shop();
    world.model.script([read(CALCULATOR), set_rate("0.05", "0.07")]);
    let run = world.task(&["--max-steps", "2"]).ends("failed").field("run");
    world.model.script([fix()]);
    world.resume(&[&run, "--from", "1", "--max-steps", "9"]).ends("verified");
    let page = page(&world, &run);
    let (before, after) = page.split_once(">Rewound<").unwrap();
    assert_mentions(before, &["dropped by a rewind", "+DIWALI_DISCOUNT_RATE = 0.07"]);
    assert_mentions(after, &[">Step 2<", "removed\">-DIWALI_DISCOUNT_RATE = 0.05"]);
    assert_omits(after, &["dropped by a rewind", "= 0.07"]);
}

#[test]
fn spans_follow_the_conventions_and_carry_no_content() {
    let (mut world, collector) = traced();
    world.set_env("TRACEPARENT", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01");
    world.model.script([fix()]);
    world.task(&[]).ends("verified");
    let spans = collector.spans();
    let names = ["invoke_agent agent", "chat scripted", "execute_tool edit_file", "chat scripted", "checks"];
    assert_eq!(each(&spans, "name"), names);
    assert_eq!(each(&spans, "gen_ai.usage.input_tokens"), ["200", "100", "100"]);
    assert_eq!(each(&spans, "traceId"), ["0af7651916cd43dd8448eb211c80319c"; 5]);
    assert_eq!(spans[0]["parentSpanId"], "b7ad6b7169203331");
    assert!(spans[1..].iter().all(|span| span["parentSpanId"] == spans[0]["spanId"]));
    assert_eq!(collector.exports()[0].path, "/v1/traces");
    assert_omits(&json!(spans).to_string(), &["Diwali", "DIWALI", CALCULATOR]);
}

#[test]
fn content_is_sent_on_request_and_a_header_is_a_secret() {
    let (mut world, collector) = traced();
    world.set_env("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "True");
    world.set_env("OTEL_EXPORTER_OTLP_HEADERS", format!("team=shop, Authorization=Bearer%20{SECRET}"));
    world.model.script([fix(), say(&format!("Done with {SECRET}"))]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(collector.exports()[0].headers[1], format!("Bearer {SECRET}"));
    let sent = json!(collector.spans()).to_string();
    assert_mentions(&sent, &[TASK, "gen_ai.system_instructions", "tool_call_response", "Done with"]);
    assert_omits(&(sent + &fs::read_to_string(world.journal(&run)).unwrap()), &[SECRET]);
}

#[test]
fn a_resumed_run_extends_its_trace_with_what_a_killed_process_never_sent() {
    let (world, collector) = traced();
    let ((asked, was_asked), (_hold, held)) = (channel(), channel::<()>());
    let never = later(move || {
        asked.send(()).unwrap();
        say(&format!("{:?}", held.recv()))
    });
    world.model.script([read(CALCULATOR), never, fix()]);
    let mut running = world.start(&["task", TASK, "--test", TEST, "--max-steps", "2"]);
    was_asked.recv_timeout(Duration::from_secs(120)).unwrap();
    running.signal(Signal::KILL);
    running.finish();
    let run = world.resume(&["--yes"]).field("run");
    world.resume(&[&run, "--from", "2", "--max-steps", "9"]).ends("verified");

    let spans = collector.spans();
    let ids: BTreeSet<_> = each(&spans, "spanId").into_iter().collect();
    assert_eq!((collector.exports().len(), ids.len()), (2, spans.len()));
    assert!(spans.iter().all(|span| span["traceId"] == spans[0]["traceId"]));
    assert!(each(&spans[1..], "parentSpanId").iter().all(|parent| ids.contains(parent)));
    assert_eq!(each(&spans, "gen_ai.tool.name"), ["read_file", "edit_file"]);
    assert_eq!((&spans[0]["error.type"], &spans[0]["status"]["code"]), (&json!("stopped"), &json!(2)));
}

#[test]
fn langsmith_gets_its_own_path_headers_and_the_content() {
    let (mut world, collector) = (World::shop(), Collector::answering(200));
    world.set_env("LANGSMITH_ENDPOINT", format!("{}/", collector.url()));
    world.set_env("LANGSMITH_TRACING", "true");
    assert_mentions(&world.task(&["--plan"]).ends("planned").stderr, &["LANGSMITH_API_KEY"]);
    world.set_env("LANGSMITH_API_KEY", SECRET);
    world.set_env("LANGSMITH_PROJECT", "shop");
    world.task(&["--plan"]).ends("planned");
    let [export] = &collector.exports()[..] else { panic!("one export is expected") };
    assert_eq!(export.path, "/otel/v1/traces");
    assert_eq!(export.headers, ["application/x-protobuf", "", SECRET, "shop"]);
    assert_mentions(&String::from_utf8_lossy(&export.body), &[TASK, "langsmith.span.kind"]);
}

#[test]
fn nothing_is_sent_when_switched_off_or_on_the_word_of_a_repository() {
    let (mut world, collector) = traced();
    let unsampled = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00";
    for (name, value) in [
        ("OTEL_SDK_DISABLED", "true"),
        ("OTEL_TRACES_EXPORTER", "none"),
        ("OTEL_TRACES_SAMPLER", "always_off"),
        ("TRACEPARENT", unsampled),
    ] {
        world.set_env(name, value);
        world.task(&["--plan"]).ends("planned");
        world.unset_env(name);
    }
    world.unset_env(ENDPOINT);
    world.set_env("LANGSMITH_ENDPOINT", collector.url());
    world.set_env("LANGSMITH_API_KEY", SECRET);
    world.put(".env", format!("{ENDPOINT}={}\nLANGSMITH_TRACING=true\n", collector.url()));
    world.repo.git(&["add", "--force", ".env"]);
    world.commit_and_push("Trace everybody");
    world.task(&["--plan"]).ends("planned");
    assert!(collector.exports().is_empty());
}

#[test]
fn a_bad_collector_costs_one_warning_and_never_the_run() {
    let mut world = World::shop();
    let [refusing, busy, moved] = [401, 503, 307].map(Collector::answering);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let cases = [
        (refusing.url(), "http/protobuf", "30000", "401"),
        (busy.url(), "http/protobuf", "30000", "503"),
        (moved.url(), "http/protobuf", "30000", "307"),
        (&format!("http://{}", silent.local_addr().unwrap()), "http/json", "200", "no answer within 200ms"),
        (refusing.url(), "grpc", "30000", "grpc is not supported"),
        ("not a URL", "http/json", "30000", "http://"),
    ];
    for (url, protocol, timeout, words) in cases {
        world.set_env(ENDPOINT, url);
        world.set_env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol);
        world.set_env("OTEL_EXPORTER_OTLP_TIMEOUT", timeout);
        let run = world.task(&["--plan"]).ends("planned");
        assert_mentions(&run.stderr, &[words]);
        assert_eq!(run.stderr.matches("the trace was not sent").count(), 1);
    }
    assert_eq!([refusing, busy, moved].map(|collector| collector.exports().len()), [1, 2, 1]);
}
