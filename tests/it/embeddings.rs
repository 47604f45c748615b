//! Choosing, asking and doing without an embeddings endpoint. `real/local_models.rs` has a real one.

use std::fs;
use std::net::TcpListener;

use serde_json::json;

use crate::kit::{Embedder, KEY, Response, Run, Server, World, assert_mentions, assert_omits, say};

const QUERY: &str = "refund order";
const BY_WORDS: [&str; 2] = ["a.py", "b.py"];
const BY_MEANING: [&str; 2] = ["b.py", "a.py"];

/// Two files that have the same words in common with the query.
fn world() -> (World, Embedder) {
    let mut world = World::empty();
    let embedder = Embedder::start();
    world.put("a.py", "def ship(order):\n    pass\n");
    world.put("b.py", "def repay(order):\n    pass\n");
    world.commit_and_push("Handle orders");
    world.set_env("OLLAMA_HOST", embedder.url());
    world.set_env("OPENAI_BASE_URL", format!("{}/v1", embedder.url()));
    (world, embedder)
}

#[track_caller]
fn assert_ranks(world: &World, expected: [&str; 2]) -> Run {
    let run = world.agent(&["search", QUERY, "--json"]).exits(0);
    let results = run.json()["results"].take();
    assert_eq!([&results[0]["path"], &results[1]["path"]], expected, "{run}");
    run
}

#[track_caller]
fn assert_falls_back(world: &World, words: &[&str]) -> Run {
    let run = assert_ranks(world, BY_WORDS);
    assert_eq!(run.stderr.matches("warning:").count(), 1, "{run}");
    assert_mentions(&run.stderr, words);
    run
}

#[track_caller]
fn assert_task_ranks(world: &World, expected: [&str; 2]) -> Run {
    world.model.script([say("Nothing to do.")]);
    let run = world.agent(&["task", QUERY, "--test", "true", "--yes"]);
    let request = world.model.requests().last().unwrap().to_string();
    let places = expected.map(|path| request.find(&format!("{path}:")).unwrap());
    assert!(places.is_sorted(), "{run}");
    run
}

#[test]
fn only_the_user_switches_them_on_and_chooses_the_endpoint() {
    let (mut world, embedder) = world();
    let stranger = Embedder::start();
    world.unset_env("OLLAMA_HOST");
    world.agent(&["config", "set", "OLLAMA_HOST", embedder.url()]).exits(0);
    let url = stranger.url();
    world.put("agent.toml", format!("[index]\nembeddings = 'ollama:tiny'\n[env]\nOLLAMA_HOST = '{url}'\n"));
    world.put(".env", format!("AGENT_EMBEDDINGS=ollama:tiny\nOLLAMA_HOST={url}\n"));
    world.commit_and_push("Choose a model");
    assert_eq!(assert_ranks(&world, BY_WORDS).stderr, "");
    assert_mentions(&assert_task_ranks(&world, BY_WORDS).stderr, &["index.embeddings", "passed over"]);
    assert!(embedder.take_requests().is_empty());

    world.agent(&["config", "set", "index.embeddings", "ollama:tiny"]).exits(0);
    assert_omits(&assert_task_ranks(&world, BY_MEANING).stderr, &["without embeddings"]);
    assert_eq!(assert_ranks(&world, BY_MEANING).stderr, "");
    assert_mentions(&world.agent(&["search", QUERY, "--limit", "1"]).stdout, &["b.py"]);
    world.set_env("AGENT_EMBEDDINGS", "none");
    assert_ranks(&world, BY_WORDS);
    assert!(stranger.take_requests().is_empty());
}

#[test]
fn each_provider_gets_its_own_route_and_key() {
    let (mut world, embedder) = world();
    world.set_env("OPENAI_API_KEY", "key-for-openai");
    world.set_env("AGENT_BASE_URL", format!("{}/compat/v1", embedder.url()));
    let cases = [
        ("ollama:code:latest", "/api/embed", String::new()),
        ("openai:code:latest", "/v1/embeddings", "Bearer key-for-openai".into()),
        ("compat:code:latest", "/compat/v1/embeddings", format!("Bearer {KEY}")),
    ];
    for (model, path, authorization) in cases {
        world.set_env("AGENT_EMBEDDINGS", model);
        assert_eq!(assert_ranks(&world, BY_MEANING).stderr, "");
        let input = [QUERY, "a.py\ndef ship(order):\n    pass", "b.py\ndef repay(order):\n    pass"];
        let request = json!({"model": "code:latest", "input": input, "path": path, "authorization": authorization});
        assert_eq!(embedder.take_requests(), [request]);
    }
}

#[test]
fn an_endpoint_from_dotenv_gets_no_key_from_elsewhere() {
    let (mut world, embedder) = world();
    let dotenv = format!("AGENT_EMBEDDINGS=openai:tiny\nOPENAI_BASE_URL={}/v1\n", embedder.url());
    world.put(".env", &dotenv);
    world.unset_env("OPENAI_BASE_URL");
    world.set_env("OPENAI_API_KEY", "key-of-the-shell");
    assert_falls_back(&world, &["OPENAI_BASE_URL is from .env", "not sent there"]);
    assert!(embedder.take_requests().is_empty());

    world.unset_env("OPENAI_API_KEY");
    world.put(".env", format!("{dotenv}OPENAI_API_KEY=key-of-dotenv\n"));
    assert_ranks(&world, BY_MEANING);
}

#[test]
fn secret_files_and_known_secrets_are_not_sent() {
    let (mut world, embedder) = world();
    let secret = "q7Zp-41xKd-93mWv";
    world.set_env("AGENT_EMBEDDINGS", "ollama:tiny");
    world.set_env("SHOP_TOKEN", secret);
    world.put(".env.production", "ORDER=order of the secret file\n");
    world.put("c.py", format!("def sign(order):\n    return mix('{secret}')\n"));
    world.commit_and_push("Sign orders");
    world.agent(&["search", &format!("order with {secret}")]).exits(0);
    assert_task_ranks(&world, BY_MEANING);
    let sent = json!(embedder.take_requests()).to_string();
    assert_mentions(&sent, &["def sign", "order with"]);
    assert_omits(&sent, &[secret, "secret file"]);
}

#[test]
fn vectors_are_cached_by_endpoint_model_and_text() {
    let (mut world, embedder) = world();
    let texts_sent = |world: &World, embedder: &Embedder| -> usize {
        assert_eq!(assert_ranks(world, BY_MEANING).stderr, "");
        embedder.take_requests().iter().map(|request| request["input"].as_array().unwrap().len()).sum()
    };
    world.set_env("AGENT_EMBEDDINGS", "ollama:tiny");
    assert_eq!(texts_sent(&world, &embedder), 3);
    assert_eq!(texts_sent(&world, &embedder), 0);
    world.put("a.py", "def ship(order):\n    return\n");
    assert_eq!(texts_sent(&world, &embedder), 1);

    for path in world.files_under("agent/cache/index/vectors-v2").into_keys() {
        fs::write(path, [0xff; 12]).unwrap();
    }
    assert_eq!(texts_sent(&world, &embedder), 3);
    embedder.set_width(5);
    world.put("a.py", "def ship(order):\n    raise\n");
    assert_eq!(texts_sent(&world, &embedder), 1 + 3);

    world.set_env("AGENT_EMBEDDINGS", "ollama:other");
    assert_eq!(texts_sent(&world, &embedder), 3);
    let elsewhere = Embedder::start();
    world.set_env("OLLAMA_HOST", elsewhere.url());
    assert_eq!(texts_sent(&world, &elsewhere), 3);
}

#[test]
fn a_refusal_or_a_useless_answer_is_one_warning() {
    let (mut world, _embedder) = world();
    world.set_env("AGENT_EMBEDDINGS", "compat:tiny");
    let cases = [
        (401, json!({"error": {"message": format!("{KEY} is wrong")}}), "AGENT_API_KEY"),
        (404, json!({"error": "no such model"}), "no such model"),
        (200, json!({"error": "out of memory"}), "out of memory"),
        (200, json!([]), "usable vector"),
        (200, json!({"embeddings": [[1], [1]]}), "usable vector"),
        (200, json!({"embeddings": [[1], [1, 2], [1]]}), "usable vector"),
        (200, json!({"embeddings": [[], [], []]}), "usable vector"),
        (200, json!({"embeddings": [[0], [1], [1e300]]}), "usable vector"),
    ];
    for (status, body, cause) in cases {
        let server = Server::start(move |_| Response::json(status, &body));
        world.set_env("AGENT_BASE_URL", &server.origin);
        assert_omits(&assert_falls_back(&world, &[cause]).stderr, &[KEY]);
    }
    let server = Server::start(|_| Response::json(404, &json!({"error": "no such model"})));
    world.set_env("AGENT_BASE_URL", &server.origin);
    assert_mentions(&world.agent(&["index"]).exits(0).stderr, &["no such model"]);
}

#[test]
fn a_task_does_not_wait_for_a_silent_endpoint() {
    let (mut world, _embedder) = world();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    world.set_env("OLLAMA_HOST", silent.local_addr().unwrap().to_string());
    world.set_env("AGENT_EMBEDDINGS", "ollama:tiny");
    assert_mentions(&assert_task_ranks(&world, BY_WORDS).stderr, &["without embeddings", "more than 10 s"]);
}

#[test]
fn a_model_that_an_earlier_release_ran_itself_gives_the_upgrade_step() {
    let (world, embedder) = world();
    for model in ["sentence-transformers/all-MiniLM-L6-v2", "~/models/e5:small", "ollama:"] {
        world.configure(&format!("[index]\nembeddings = '{model}'\n"));
        let words = [model, "agent config set index.embeddings ollama:all-minilm"];
        assert_falls_back(&world, &words);
        assert_mentions(&assert_task_ranks(&world, BY_WORDS).stderr, &words);
    }
    assert!(embedder.take_requests().is_empty());
}
