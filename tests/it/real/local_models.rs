//! A real Ollama and a real llama-server, with a real embedding model and a model that is far too small to code.

mod slow {
    use std::fs;
    use std::path::{Path, PathBuf};
    use std::process::Command;

    use rustix::process::Signal;
    use serde_json::Value;

    use crate::kit::{Running, TASK, TEST, World, assert_mentions, assert_omits, eventually};
    use crate::real::{free_port, program};

    /// In tokens.
    const CONTEXT: &str = "6144";

    /// Ollama offers tools only to a model whose template names them.
    const MODELFILE: &str = r#"
PARAMETER num_thread 1
PARAMETER temperature 0
TEMPLATE """{{ if .Tools }}<|im_start|>system
Tools:{{ range .Tools }} {{ .Function.Name }}{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
"#;

    /// One test, because llama-server runs the file that Ollama converts, and the two should not share the processor.
    #[test]
    #[ignore = "needs llama-server, ollama and smollm2"]
    fn every_wire_streams_counts_tokens_overflows_and_ends_in_order() {
        let home = tempfile::Builder::new().prefix("agent-models-").tempdir().unwrap();

        let (mut ollama, origin) = start_ollama(home.path(), &weights("smollm2", home.path()), MODELFILE);
        try_model("ollama:smol", &[("OLLAMA_HOST", &origin)]);
        ollama.signal(Signal::TERM);
        assert_omits(&ollama.finish().stderr, &["truncating"]);

        let (_llama, origin) = start_llama_server(home.path());
        let v1 = format!("{origin}/v1");
        try_model("compat:smol", &[("AGENT_BASE_URL", &v1)]);
        try_model("openai:smol", &[("OPENAI_BASE_URL", &v1), ("OPENAI_API_KEY", "not-a-real-key")]);
        try_model("anthropic:smol", &[("ANTHROPIC_BASE_URL", &origin), ("ANTHROPIC_API_KEY", "not-a-real-key")]);
    }

    #[test]
    #[ignore = "needs ollama and minilm"]
    fn embeddings_find_a_function_by_its_meaning_on_both_of_ollamas_routes() {
        let home = tempfile::Builder::new().prefix("agent-models-").tempdir().unwrap();
        let (mut ollama, origin) = start_ollama(home.path(), &flat_minilm(home.path()), "\nPARAMETER num_thread 1\n");
        let mut world = World::empty().without_model();
        world.put("a.py", "def draw_avatar(customer):\n    return circle(size)");
        world.put("b.py", "def parse_address(customer):\n    return split(street)");
        world.put("c.py", "def refund_payment(customer):\n    return reimburse(cash)");
        // It has more tokens than the model reads.
        world.put("d.py", format!("def count(customer):\n    return [{}]", "qz.x_1, ".repeat(120)));
        world.commit_and_push("Serve customers");
        world.set_env("OLLAMA_HOST", &origin);
        world.set_env("AGENT_BASE_URL", format!("{origin}/v1"));
        let mut search = |model: &str| {
            world.set_env("AGENT_EMBEDDINGS", model);
            // Its only word in common with any of the files is `customer`.
            world.agent(&["search", "give the customer their money back", "--json"]).exits(0)
        };

        assert_ne!(search("none").json()["results"][0]["path"], "c.py");
        for model in ["ollama:smol", "compat:smol"] {
            let run = search(model);
            assert_eq!(run.stderr, "");
            assert_eq!(run.json()["results"][0]["path"], "c.py", "{run}");
        }
        assert_mentions(&search("ollama:missing").stderr, &["without embeddings", "not found"]);
        ollama.signal(Signal::TERM);
        ollama.finish();
    }

    /// Each digit is a token, so the task looks small enough and only the server can tell that it is not. What
    /// compaction keeps, the two ends, is quick to read.
    fn task_too_long_for_the_model() -> String {
        let padding = "information ".repeat(200);
        format!("{TASK} {padding}{} {padding}", "1234567890".repeat(620))
    }

    fn try_model(model: &str, env: &[(&'static str, &str)]) {
        let mut world = World::shop().without_model();
        env.iter().for_each(|(name, value)| world.set_env(name, value));
        // Ollama takes its context size from the agent. Of llama-server's, the agent knows nothing.
        let context = if model.starts_with("ollama") { format!("context = {CONTEXT}") } else { String::new() };
        world.configure(&format!("[models.\"{model}\"]\nmax_output = 8\n{context}"));
        let (references, task) = (world.repo.git(&["show-ref"]), task_too_long_for_the_model());

        let run = world.agent(&["task", &task, "--test", TEST, "--json", "--yes", "--model", model, "--max-steps=2"]);
        let run = run.ends("failed");
        assert_eq!(run.json()["reasons"][0], "step_limit", "{run}");
        assert!(Path::new(&run.field("reflection")).is_file());
        assert_eq!(world.repo.git(&["show-ref"]), references);
        assert_eq!(world.repo.git(&["status", "--porcelain"]), "");
        // A server that refused to stream, or refused any other field, would have been asked again. It may close a
        // kept connection just as the next request goes out, which is no refusal.
        let said = run.stderr.replacen("connection closed before message completed; trying again", "", 1);
        assert_omits(&said, &["trying again"]);

        let journal = fs::read_to_string(world.journal(&run)).unwrap();
        let records: Vec<Value> = journal.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        // Only an overflow teaches a window.
        let overflow = records.iter().position(|record| record["type"] == "compacted" && record["window"].is_u64());
        let after = &records[overflow.unwrap_or_else(|| panic!("{model} saw no overflow\n{run}"))..];
        let replies: Vec<_> = after.iter().filter(|record| record["type"] == "reply").collect();
        assert_eq!(replies.len(), 2, "{model} answered a prompt that was cut short\n{run}");

        let tokens = |step: usize, kind: &str| replies[step]["usage"][kind].as_u64().unwrap();
        assert!(replies.iter().all(|reply| reply["text"] != ""), "{replies:?}");
        assert!((1..=8).contains(&tokens(0, "output_tokens")) && tokens(0, "input_tokens") > 200, "{replies:?}");
        assert!(tokens(1, "input_tokens") > tokens(0, "input_tokens"), "{replies:?}");
        // Ollama does not say what it cached.
        assert!(model.starts_with("ollama") || tokens(1, "cached_tokens") > 200, "{replies:?}");
    }

    fn command(name: &str, home: &Path) -> Command {
        let mut command = Command::new(program(name));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home).current_dir(home);
        command
    }

    fn weights(program: &str, home: &Path) -> PathBuf {
        Running::start(&mut command(program, home)).finish().exits(0).stdout.trim().into()
    }

    /// `ollama create` loses subfolders, so the settings for pooling move into `config.json`.
    fn flat_minilm(home: &Path) -> PathBuf {
        let original = weights("minilm", home);
        let flat = home.join("minilm");
        fs::create_dir(&flat).unwrap();
        for name in ["model.safetensors", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json"] {
            fs::copy(original.join(name), flat.join(name)).unwrap();
        }
        let read = |name| fs::read_to_string(original.join(name)).unwrap();
        fs::write(flat.join("modules.json"), read("modules.json").replace("1_Pooling", ".")).unwrap();
        let config = read("config.json").replacen('{', r#"{"pooling_mode_mean_tokens": true,"#, 1);
        fs::write(flat.join("config.json"), config).unwrap();
        flat
    }

    /// With one model, `smol`.
    fn start_ollama(home: &Path, weights: &Path, modelfile: &str) -> (Running, String) {
        let origin = format!("http://127.0.0.1:{}", free_port());
        let ollama = |args: &[&str]| {
            Running::start(command("ollama", home).env("OLLAMA_HOST", &origin).env("OLLAMA_NO_CLOUD", "1").args(args))
        };
        let server = once_ready(ollama(&["serve"]), &format!("{origin}/api/version"));
        fs::write(home.join("Modelfile"), format!("FROM {}{modelfile}", weights.display())).unwrap();
        ollama(&["create", "smol"]).finish().exits(0);
        (server, origin)
    }

    fn start_llama_server(home: &Path) -> (Running, String) {
        let port = free_port().to_string();
        let mut llama = command("llama-server", home);
        llama.arg("--model").arg(converted_model(home)).args(["--host", "127.0.0.1", "--port", &port]);
        llama.args("--offline --no-webui --threads 1 --parallel 1 --temp 0".split(' '));
        llama.args(["--ctx-size", CONTEXT]);
        let origin = format!("http://127.0.0.1:{port}");
        (once_ready(Running::start(&mut llama), &format!("{origin}/health")), origin)
    }

    fn converted_model(home: &Path) -> PathBuf {
        let blobs = fs::read_dir(home.join(".ollama/models/blobs")).unwrap().map(|blob| blob.unwrap().path());
        blobs.max_by_key(|blob| blob.metadata().unwrap().len()).unwrap()
    }

    fn once_ready(mut server: Running, url: &str) -> Running {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let answers = || runtime.block_on(async { client.get(url).send().await?.error_for_status() }).is_ok();
        let settled = eventually(|| (server.has_ended() || answers()).then_some(()));
        assert!(settled.is_some() && !server.has_ended(), "{url} never answered\n{}", server.finish());
        server
    }
}
