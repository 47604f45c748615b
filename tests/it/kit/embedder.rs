//! An embeddings server in Ollama's format and in OpenAI's, for which only words about refunds mean something.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::http::{Response, Server};

pub(crate) struct Embedder {
    server: Server,
    asked: Arc<Mutex<Vec<Value>>>,
    width: Arc<Mutex<usize>>,
}

impl Embedder {
    pub(crate) fn start() -> Self {
        let width = Arc::new(Mutex::new(3));
        let shared_width = width.clone();
        let asked = Arc::new(Mutex::new(Vec::new()));
        let log = asked.clone();
        let server = Server::start(move |request| {
            let mut body = request.json();
            let vector = |text: &Value| {
                let is_about_refunds = ["refund", "repay"].iter().any(|word| text.as_str().unwrap().contains(word));
                let mut vector = vec![0.5; *shared_width.lock().unwrap()];
                vector[0] = if is_about_refunds { 3.0 } else { -3.0 };
                vector
            };
            let vectors = body["input"].as_array().unwrap().iter().map(vector);
            let answer = if request.url.path() == "/api/embed" {
                json!({"embeddings": vectors.collect::<Vec<_>>()})
            } else {
                // The order is told by `index` alone.
                let data = vectors.enumerate().map(|(index, vector)| json!({"index": index, "embedding": vector}));
                json!({"data": data.rev().collect::<Vec<_>>()})
            };
            body["path"] = request.url.path().into();
            body["authorization"] = request.header("Authorization").into();
            log.lock().unwrap().push(body);
            Response::json(200, &answer)
        });
        Self { server, asked, width }
    }

    pub(crate) fn url(&self) -> &str {
        &self.server.origin
    }

    /// As if another model had taken the name.
    pub(crate) fn set_width(&self, width: usize) {
        *self.width.lock().unwrap() = width;
    }

    /// The bodies since the last call, each with its `path` and `authorization`.
    pub(crate) fn take_requests(&self) -> Vec<Value> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }
}
