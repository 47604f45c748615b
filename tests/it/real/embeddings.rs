//! Real embedding models from the real hub, checked against `tests/embeddings/reference.py`.

// No command shows tokens, so the tokenizer is compiled into this test too.
#[path = "../../../src/index/embeddings/wordpiece.rs"]
mod wordpiece;

mod slow {
    use std::fs;

    use serde::Deserialize;
    use serde_json::{Value, json};

    use super::super::program;
    use super::wordpiece::WordPiece;
    use crate::kit::{Running, World, assert_omits};

    const REFERENCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/embeddings/reference.py");
    const MINILM: &str = "sentence-transformers/all-MiniLM-L6-v2";
    /// Its only word in common with any of the files is `customer`.
    const QUERY: &str = "give the customer their money back";
    const RIGHT: &str = "c.py";
    const FILES: [(&str, &str); 3] = [
        ("a.py", "def draw_avatar(customer):\n    return circle(size)"),
        ("b.py", "def parse_address(customer):\n    return split(street)"),
        (RIGHT, "def refund_payment(customer):\n    return reimburse(cash)"),
    ];

    #[derive(Deserialize)]
    struct Expected {
        tokens: Vec<usize>,
        vector: Vec<f32>,
    }

    fn reference(world: &World, texts: &[String]) -> Vec<Expected> {
        let mut command = world.command(program("minilm-python"));
        let folder = fs::canonicalize(program("minilm-python")).unwrap().with_file_name("../weights");
        let run = Running::start(command.arg(REFERENCE).arg(folder)).send(&json!(texts).to_string()).finish();
        serde_json::from_value(run.exits(0).json()).unwrap()
    }

    fn world() -> World {
        let mut world = World::empty();
        FILES.iter().for_each(|(path, text)| world.put(path, text));
        world.commit_and_push("Serve customers");
        for name in ["HF_ENDPOINT", "HTTPS_PROXY", "https_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"] {
            std::env::var_os(name).into_iter().for_each(|value| world.set_env(name, value));
        }
        world
    }

    fn rank(world: &World) -> usize {
        let run = world.agent(&["search", QUERY, "--json"]).exits(0);
        assert_omits(&run.stderr, &["warning"]);
        run.json()["results"].as_array().unwrap().iter().position(|hit| hit["path"] == RIGHT).unwrap()
    }

    fn remembered_vectors(world: &World) -> Vec<Vec<f32>> {
        let files = world.files_under("agent/cache/index/vectors-v1").into_keys().map(|path| fs::read(path).unwrap());
        files.map(|bytes| bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()).collect()
    }

    #[test]
    #[ignore = "needs minilm-python and the Hugging Face hub"]
    fn minilm_matches_the_reference_and_finds_a_function_by_its_meaning() {
        let mut world = world();
        // This one is cut short.
        let long = format!("def count(customer):\n    return [{}]", "Größe.x_1, ".repeat(30));
        world.put("d.py", &long);
        assert!(rank(&world) > 0);
        world.set_env("AGENT_EMBEDDINGS", MINILM);
        assert_eq!(rank(&world), 0);

        let chunks = FILES.into_iter().chain([("d.py", long.as_str())]).map(|(path, text)| format!("{path}\n{text}"));
        let texts: Vec<_> = chunks.chain([QUERY.into()]).collect();
        let ours = remembered_vectors(&world);
        assert_eq!(ours.len(), texts.len());
        for (text, expected) in texts.iter().zip(reference(&world, &texts)) {
            let gap =
                |ours: &Vec<f32>| ours.iter().zip(&expected.vector).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            let least = ours.iter().map(gap).fold(f32::MAX, f32::min);
            assert!(least < 1e-5, "a component differs by {least} for {text}");
        }

        let file = fs::read(world.path("agent/models/sentence-transformers--all-MiniLM-L6-v2/tokenizer.json")).unwrap();
        assert_same_tokens(&world, &serde_json::from_slice(&file).unwrap());
    }

    fn assert_same_tokens(world: &World, file: &Value) {
        let odd = [
            "",
            "parseHTTPDate(x_1) -> Vec<&'a str> {$^|~`}",
            "Café naïve İstanbul ΟΔΟΣ Straße ﬁn",
            "中文和日本語のテキスト 한국어 दिवाली مرحبا",
            "a\0b\u{200b}c\u{a0}d\u{85}e\u{fffd}f\u{2028}g\r\n\t🙂 x🙂 “q” — €5…",
        ];
        let mut texts = Vec::from(odd.map(String::from));
        texts.extend([100, 101, 999].map(|length| "z".repeat(length)));
        texts.extend(include_str!("../../../README.md").split("\n\n").map(String::from));
        let mut pieces: Vec<_> = file["model"]["vocab"].as_object().unwrap().iter().collect();
        pieces.sort_by_key(|(_, number)| number.as_u64());
        let list: String = pieces.iter().map(|(piece, _)| format!("{piece}\n")).collect();
        let tokenizers = [WordPiece::from_json(file).unwrap(), WordPiece::from_list(&list, &Value::Null).unwrap()];
        assert!(tokenizers.iter().all(|tokenizer| tokenizer.fits(pieces.len())));
        for (text, expected) in texts.iter().zip(reference(world, &texts)) {
            tokenizers
                .iter()
                .for_each(|tokenizer| assert_eq!(tokenizer.tokens(text, 128), expected.tokens, "{text:?}"));
        }
    }

    #[test]
    #[ignore = "needs the Hugging Face hub"]
    fn e5_finds_a_function_by_its_meaning() {
        let mut world = world();
        assert!(rank(&world) > 0);
        world.set_env("AGENT_EMBEDDINGS", "intfloat/e5-small-v2");
        assert_eq!(rank(&world), 0);
    }
}
