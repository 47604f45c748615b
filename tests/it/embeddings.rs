//! Choosing, fetching and doing without an embedding model. `real/embeddings.rs` has the real ones.

use std::fs;

use crate::kit::{Hub, ModelFiles, Run, World, assert_mentions, assert_omits, say, tiny_bert};

const QUERY: &str = "refund order";
const BY_WORDS: [&str; 2] = ["a.py", "b.py"];
const BY_MEANING: [&str; 2] = ["b.py", "a.py"];

/// Two files that have the same words in common with the query.
fn world(files: ModelFiles) -> (World, Hub) {
    let (mut world, hub) = (World::empty(), Hub::serving(files));
    world.put("a.py", "def ship(order):\n    pass\n");
    world.put("b.py", "def repay(order):\n    pass\n");
    world.commit_and_push("Handle orders");
    world.set_env("HF_ENDPOINT", hub.url());
    (world, hub)
}

fn put_model(world: &World, folder: &str, files: &ModelFiles) -> String {
    files.iter().for_each(|(name, content)| _ = world.put_outside(&format!("{folder}/{name}"), content));
    world.path(folder).display().to_string()
}

#[track_caller]
fn assert_ranks(world: &World, expected: [&str; 2]) -> Run {
    let run = world.agent(&["search", QUERY, "--json"]).exits(0);
    let results = run.json()["results"].take();
    assert_eq!([&results[0]["path"], &results[1]["path"]], expected, "{run}");
    run
}

#[track_caller]
fn assert_falls_back(world: &World, words: &[&str]) {
    let run = assert_ranks(world, BY_WORDS);
    assert_eq!(run.stderr.matches("warning:").count(), 1, "{run}");
    assert_mentions(&run.stderr, words);
}

#[test]
fn only_the_user_switches_them_on() {
    let (mut world, hub) = world(tiny_bert());
    world.put("agent.toml", "[index]\nembeddings = \"acme/tiny\"\n");
    world.put(".env", "AGENT_EMBEDDINGS=acme/tiny\n");
    world.commit_and_push("Choose a model");
    assert_eq!(assert_ranks(&world, BY_WORDS).stderr, "");
    assert_mentions(&world.agent(&["config", "list"]).stderr, &["index.embeddings", "passed over"]);

    world.agent(&["config", "set", "index.embeddings", &put_model(&world, "tiny", &tiny_bert())]).exits(0);
    assert_eq!(assert_ranks(&world, BY_MEANING).stderr, "");
    assert_mentions(&world.agent(&["search", QUERY, "--limit", "1"]).stdout, &["b.py"]);
    world.set_env("AGENT_EMBEDDINGS", "none");
    assert_ranks(&world, BY_WORDS);
    assert_eq!(hub.take_requests(), "");
}

#[test]
fn a_model_is_downloaded_once_and_never_by_a_task() {
    let (mut world, hub) = world(tiny_bert());
    world.set_env("AGENT_EMBEDDINGS", "acme/tiny");
    world.set_env("HF_TOKEN", "hf_for_the_tests");
    let task = || {
        world.model.script([say("Nothing to do.")]);
        let run = world.agent(&["task", QUERY, "--test", "true", "--yes"]);
        let request = world.model.requests().last().unwrap().to_string();
        (run, request.find("a.py:").unwrap() < request.find("b.py:").unwrap())
    };
    let (run, is_by_words) = task();
    assert_mentions(&run.stderr, &["not downloaded", "agent index"]);
    assert!(is_by_words);
    assert_eq!(hub.take_requests(), "");

    assert_mentions(&world.agent(&["index"]).exits(0).stderr, &["Downloading acme/tiny"]);
    assert_mentions(&hub.take_requests(), &["/acme/tiny/resolve/main/model.safetensors Bearer hf_for_the_tests"]);
    let (run, is_by_words) = task();
    assert_omits(&run.stderr, &["embedding"]);
    assert!(!is_by_words);
    assert_ranks(&world, BY_MEANING);
    assert_eq!(hub.take_requests(), "");
}

#[test]
fn offline_it_takes_the_cache_of_hugging_faces_tools() {
    let (mut world, hub) = world(tiny_bert());
    world.set_env("AGENT_EMBEDDINGS", "acme/tiny");
    world.set_env("HF_HUB_OFFLINE", "1");
    assert_falls_back(&world, &["acme/tiny", "HF_HUB_OFFLINE"]);
    put_model(&world, "home/.cache/huggingface/hub/models--acme--tiny/snapshots/0a1b", &tiny_bert());
    world.put_outside("home/.cache/huggingface/hub/models--acme--tiny/refs/main", "0a1b");
    assert_ranks(&world, BY_MEANING);
    assert_eq!(hub.take_requests(), "");
}

#[test]
fn a_missing_model_or_a_damaged_download_leaves_nothing_behind() {
    let mut files = tiny_bert();
    files.get_mut("model.safetensors").unwrap().pop();
    let (mut world, _hub) = world(files);
    let cases = [
        ("acme/tiny", "model.safetensors is damaged"),
        ("acme/other", "the hub has no config.json"),
        ("acme/../tiny", "OWNER/NAME"),
        ("~/nowhere", "cannot read config.json"),
    ];
    for (model, cause) in cases {
        world.set_env("AGENT_EMBEDDINGS", model);
        assert_falls_back(&world, &[cause]);
        assert_eq!(fs::read_dir(world.path("agent/models")).unwrap().count(), 0);
    }
}

#[test]
fn another_architecture_or_a_damaged_file_is_refused() {
    let (mut world, _hub) = world(tiny_bert());
    let config = |old, new| String::from_utf8_lossy(&tiny_bert()["config.json"]).replace(old, new).into_bytes();
    let mut not_numbers = tiny_bert()["model.safetensors"].clone();
    not_numbers.iter_mut().rev().take(4).for_each(|byte| *byte = 0xff);
    let cases = [
        ("config.json", config("\"bert\"", "\"mpnet\""), "mpnet"),
        ("config.json", config("heads\":2", "heads\":0"), "config.json is damaged"),
        ("config.json", config("heads\":2", "heads\":4"), "do not fit"),
        ("config.json", config("layers\":1", "layers\":99999999999"), "lacks encoder.layer.1"),
        ("config.json", config("hidden_size\":6", "hidden_size\":8"), "not F32 [6, 8]"),
        ("config.json", b"<html>".into(), "config.json is damaged"),
        ("1_Pooling/config.json", br#"{"pooling_mode_mean_tokens": false}"#.into(), "mean pooling"),
        ("tokenizer.json", br#"{"model": {"type": "Unigram"}}"#.into(), "WordPiece"),
        ("vocab.txt", Vec::new(), "lacks [UNK]"),
        ("vocab.txt", b"[UNK]\n[CLS]\n[SEP]\na\nb\nc\norder".into(), "vocabulary is larger"),
        ("model.safetensors", vec![0xff; 64], "model.safetensors is damaged"),
        ("model.safetensors", not_numbers, "gives no numbers"),
    ];
    for (number, (name, content, cause)) in cases.into_iter().enumerate() {
        let mut files = tiny_bert();
        files.insert(name, content);
        world.set_env("AGENT_EMBEDDINGS", put_model(&world, &format!("model-{number}"), &files));
        assert_falls_back(&world, &[cause]);
    }
}

#[test]
fn vectors_are_remembered_by_content_and_damaged_ones_are_made_again() {
    let (mut world, _hub) = world(tiny_bert());
    world.set_env("AGENT_EMBEDDINGS", put_model(&world, "tiny", &tiny_bert()));
    assert_ranks(&world, BY_MEANING);
    let vectors = || world.files_under("agent/cache/index/vectors-v1").into_keys();
    assert_eq!(vectors().count(), 3);

    // With one vector for every text, meaning no longer tells the files apart.
    vectors().for_each(|path| fs::write(path, include_bytes!("../fixtures/vector-v1.bin")).unwrap());
    assert_ranks(&world, BY_WORDS);
    vectors().for_each(|path| fs::write(path, [0xff; 24]).unwrap());
    assert_ranks(&world, BY_MEANING);
    world.put("a.py", "def ship(order):\n    return\n");
    assert_ranks(&world, BY_MEANING);
    assert_eq!(vectors().count(), 4);
}
