//! Each provider's wire format, judged by its official Python SDK. The server is `tests/sdks/server.py`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::program;
use crate::kit::{CALCULATOR, Run, Running, World, assert_mentions, assert_omits, fixed_calculator};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdks");

/// A PNG of one pixel, and the start of its Base64.
const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0\x3a\x7e\x9b\x55\
                         \0\0\0\nIDAT\x78\x9c\x63\x60\0\0\0\x02\0\x01\x48\xaf\xa4\x71\0\0\0\0IEND\xae\x42\x60\x82";
const PICTURE_AS_SENT: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB";

const OPENAI: &str = "openai:gpt-6.2-sol";
const ANTHROPIC: &str = "anthropic:claude-sonnet-5-5";
const GEMINI: &str = "gemini:gemini-4-hydrogen";
const GROQ: &str = "groq:qwen/qwen3.8-27b";
const OLLAMA: &str = "ollama:qwen3-vl";

/// The shop, with every provider's address set to the server.
struct Bench {
    _server: Running,
    world: World,
}

impl Bench {
    /// Each turn names the model that takes it. Until its turn, and after it, a provider refuses its key.
    fn start(turns: &[(&str, Value)]) -> Self {
        let script = turns.iter().enumerate().map(|(step, (model, calls))| {
            json!({"by": model.split(':').next(), "text": format!("Step {step}: ₹ off for दिवाली."), "calls": calls})
        });
        let mut world = World::shop().without_model();
        let mut command = python(&world, "server.py");
        let mut server = Running::start(command.arg(script.collect::<Value>().to_string()).arg(world.path("log")));
        server.wait_for("listening");

        let origin = fs::read_to_string(world.path("origin")).unwrap();
        for (variable, path) in [
            ("OPENAI_BASE_URL", "openai/v1"),
            ("ANTHROPIC_BASE_URL", "anthropic"),
            ("GOOGLE_GEMINI_BASE_URL", "gemini"),
            ("GROQ_BASE_URL", "groq"),
            ("OLLAMA_HOST", "ollama"),
        ] {
            world.set_env(variable, format!("{origin}/{path}"));
        }
        for variable in ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GROQ_API_KEY"] {
            world.set_env(variable, format!("not-a-real-key-for-{}", variable.replace("_API_KEY", "").to_lowercase()));
        }
        Self { _server: server, world }
    }

    fn picture(&self) -> String {
        self.world.put_outside("design.png", PICTURE)
    }

    /// The requests that were answered with a turn. Fails if an SDK objected to any request at all.
    #[track_caller]
    fn steps(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.world.path("log")).unwrap_or_default();
        let entries: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        if let Some(problem) = entries.iter().find_map(|entry| entry["problem"].as_str()) {
            panic!("the SDK objects: {problem}");
        }
        entries.into_iter().filter(|entry| entry["kept"].is_array()).collect()
    }

    /// Asserts the fix, and that every request had the picture, its provider's own turns, and no other's secrets.
    #[track_caller]
    fn assert_fixed(&self, run: Run) -> Run {
        let steps = self.steps();
        let run = run.ends("verified");
        assert_eq!(self.world.committed(&run, CALCULATOR), fixed_calculator());
        assert_eq!(run.json()["steps"], steps.len());
        for (index, step) in steps.iter().enumerate() {
            let (body, sent) = (&step["body"], step["body"].to_string());
            assert_mentions(&sent, &[PICTURE_AS_SENT]);
            for (number, earlier) in steps[..index].iter().enumerate() {
                assert_mentions(&sent, &[&format!("Step {number}: ₹ off for दिवाली.")]);
                if earlier["provider"] == step["provider"] {
                    for kept in earlier["kept"].as_array().unwrap() {
                        assert!(holds(body, kept), "step {index} lacks {kept}:\n{body:#}");
                    }
                } else {
                    let private = earlier["private"].as_array().unwrap().iter().filter_map(Value::as_str);
                    assert_omits(&sent, &private.collect::<Vec<_>>());
                }
            }
            if index > 0 {
                assert_mentions(&sent, &["def calculate_discount", "import unittest"]);
            }
        }
        run
    }
}

fn python(world: &World, script: &str) -> Command {
    let mut python = world.command(program("sdk-python"));
    python.arg("-B").arg(format!("{SCRIPTS}/{script}"));
    python
}

/// Whether some object in `value` has all the fields of `part`.
fn holds(value: &Value, part: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| holds(item, part)),
        Value::Object(fields) => {
            part.as_object().unwrap().iter().all(|(name, wanted)| fields.get(name) == Some(wanted))
                || fields.values().any(|field| holds(field, part))
        }
        _ => false,
    }
}

fn two_reads() -> Value {
    json!([["read_file", {"path": CALCULATOR}], ["read_file", {"path": "test_suite.py"}]])
}

fn the_fix() -> Value {
    json!([["edit_file", {"path": CALCULATOR, "old_string": "RATE = 0.05", "new_string": "RATE = 0.10"}]])
}

/// The run stops for approval, so the last step's history comes from the journal. Returns that step's request.
#[track_caller]
fn whole_task(model: &str, cached_tokens: u64) -> Value {
    let bench = Bench::start(&[(model, two_reads()), (model, the_fix()), (model, json!([]))]);
    let paused = bench.world.task_without_yes(&["--model", model, "--image", &bench.picture(), "--effort", "high"]);
    assert_eq!(bench.steps().len(), 2, "{paused}");
    paused.ends("waiting");

    let run = bench.assert_fixed(bench.world.resume(&["--approve"]));
    let usage = &run.json()["usage"];
    assert_eq!([&usage["input_tokens"], &usage["cached_tokens"], &usage["output_tokens"]], [3000, cached_tokens, 150]);

    let spoiled = Running::start(python(&bench.world, "spoil.py").arg(bench.world.path("log"))).finish().exits(0);
    assert_eq!(spoiled.json()["missed"], json!([]), "the SDK's types let a spoiled request through");
    assert!(spoiled.json()["caught"].as_u64() > Some(50), "{spoiled}");
    let request = bench.steps().pop().unwrap()["body"].take();
    assert_mentions(&request.to_string(), &[r#":"high""#]);
    request
}

#[test]
#[ignore = "needs sdk-python"]
fn openai_takes_a_whole_task_and_stores_nothing() {
    let request = whole_task(OPENAI, 1800);
    assert_eq!(request["store"], false);
    assert_eq!(request["include"], json!(["reasoning.encrypted_content"]));
    assert!(request["prompt_cache_key"].is_string(), "{request:#}");
}

#[test]
#[ignore = "needs sdk-python"]
fn anthropic_takes_a_whole_task_and_is_asked_to_cache_it() {
    let request = whole_task(ANTHROPIC, 1800);
    let marks = request.to_string().matches(r#""cache_control":{"#).count();
    assert!((1..=4).contains(&marks), "the API takes at most four marks:\n{request:#}");
    let newest = request["messages"].as_array().unwrap().last().unwrap();
    assert!(request["cache_control"].is_object() || holds(newest, &json!({"cache_control": {"type": "ephemeral"}})));
}

#[test]
#[ignore = "needs sdk-python"]
fn gemini_takes_a_whole_task_and_gets_its_ids_back() {
    let request = whole_task(GEMINI, 1800);
    let answers = request["contents"][2]["parts"].as_array().unwrap();
    assert_eq!(answers.iter().map(|part| &part["functionResponse"]["id"]).collect::<Vec<_>>(), ["fn_0_0", "fn_0_1"]);
}

#[test]
#[ignore = "needs sdk-python"]
fn groq_takes_a_whole_task() {
    let request = whole_task(GROQ, 1800);
    assert!(request.get("max_tokens").is_none(), "Groq has replaced it with max_completion_tokens");
}

#[test]
#[ignore = "needs sdk-python"]
fn ollama_takes_a_whole_task_with_the_context_size_set() {
    let request = whole_task(OLLAMA, 0);
    assert!(request["options"]["num_ctx"].as_u64() > Some(4096), "{request:#}");
}

/// In both directions, so that each provider is sent the turns of every other.
#[test]
#[ignore = "needs sdk-python"]
fn a_run_falls_back_through_every_provider_and_no_signature_crosses_over() {
    for models in [[OPENAI, ANTHROPIC, GEMINI, GROQ, OLLAMA], [OLLAMA, GROQ, GEMINI, ANTHROPIC, OPENAI]] {
        let calls = [two_reads(), json!([["list_files", {}]]), the_fix(), json!([["run_tests", {}]]), json!([])];
        let bench = Bench::start(&models.into_iter().zip(calls).collect::<Vec<_>>());
        let picture = bench.picture();
        let mut flags = vec!["--image", &picture, "--model", models[0]];
        flags.extend(models[1..].iter().flat_map(|model| ["--fallback", model]));
        let run = bench.assert_fixed(bench.world.task(&flags));
        assert_eq!(run.json()["usage"]["input_tokens"], 5000);
    }
}
