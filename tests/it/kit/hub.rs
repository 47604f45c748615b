//! A stand-in for the Hugging Face hub, and a tiny BERT for it to serve.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::http::{Response, Server};

pub(crate) type ModelFiles = BTreeMap<&'static str, Vec<u8>>;

/// Its one layer changes nothing, so a text's vector is the mean of its words'. `refund` is near `repay`, and far
/// from `ship`.
pub(crate) fn tiny_bert() -> ModelFiles {
    const WIDTH: usize = 6;
    let words = [("[UNK]", 0), ("[CLS]", 0), ("[SEP]", 0), ("refund", 1), ("repay", 1), ("ship", 2)];
    let (mut header, mut data) = (serde_json::Map::new(), Vec::new());
    let mut tensor = |name: String, shape: &[usize], value: &dyn Fn(usize) -> bool| {
        let start = data.len();
        data.extend((0..shape.iter().product()).flat_map(|at| f32::from(value(at)).to_le_bytes()));
        header.insert(name, json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]}));
    };
    for (table, height) in [("word", words.len()), ("position", 64), ("token_type", 2)] {
        let value = |at: usize| table == "word" && words[at / WIDTH].1 == at % WIDTH;
        tensor(format!("embeddings.{table}_embeddings.weight"), &[height, WIDTH], &value);
    }
    for part in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        tensor(format!("{part}.LayerNorm.weight"), &[WIDTH], &|_| true);
        tensor(format!("{part}.LayerNorm.bias"), &[WIDTH], &|_| false);
    }
    let attention = ["self.query", "self.key", "self.value", "output.dense"].map(|part| format!("attention.{part}"));
    for part in attention.iter().map(String::as_str).chain(["intermediate.dense", "output.dense"]) {
        tensor(format!("encoder.layer.0.{part}.weight"), &[WIDTH, WIDTH], &|_| false);
        tensor(format!("encoder.layer.0.{part}.bias"), &[WIDTH], &|_| false);
    }
    let header = serde_json::to_vec(&header).unwrap();
    let config = json!({
        "model_type": "bert", "hidden_size": WIDTH, "intermediate_size": WIDTH, "vocab_size": words.len(),
        "max_position_embeddings": 64, "num_attention_heads": 2, "num_hidden_layers": 1, "type_vocab_size": 2,
        "layer_norm_eps": 1e-12,
    });
    BTreeMap::from([
        ("config.json", config.to_string().into()),
        ("vocab.txt", words.map(|(word, _)| word).join("\n").into()),
        ("model.safetensors", [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat()),
    ])
}

pub(crate) struct Hub {
    server: Server,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Hub {
    /// It has one model, `acme/tiny`. Like the real one, it redirects to the content.
    pub(crate) fn serving(files: ModelFiles) -> Self {
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let kept = requests.clone();
        let server = Server::start(move |request| {
            let path = request.url.path();
            kept.lock().unwrap().push(format!("{path} {}", request.header("Authorization")));
            if let Some(name) = path.strip_prefix("/acme/tiny/resolve/main/") {
                return Response::json(302, &json!({})).with_header("Location", &format!("/content/{name}"));
            }
            match path.strip_prefix("/content/").and_then(|name| files.get(name)) {
                Some(body) => Response { status: 200, headers: Vec::new(), body: body.clone() },
                None => Response::json(404, &json!({})),
            }
        });
        Self { server, requests }
    }

    pub(crate) fn url(&self) -> &str {
        &self.server.origin
    }

    /// A line for each request since the last call: its path and its credential.
    pub(crate) fn take_requests(&self) -> String {
        std::mem::take(&mut *self.requests.lock().unwrap()).join("\n")
    }
}
