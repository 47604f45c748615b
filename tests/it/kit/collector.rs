//! A stand-in for an OTLP collector, which keeps what it is sent.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::http::{Response, Server};

#[derive(Clone)]
pub(crate) struct Export {
    pub(crate) path: String,
    /// `Content-Type`, `Authorization`, `x-api-key` and `Langsmith-Project`.
    pub(crate) headers: [String; 4],
    pub(crate) body: Vec<u8>,
}

pub(crate) struct Collector {
    server: Server,
    exports: Arc<Mutex<Vec<Export>>>,
}

impl Collector {
    pub(crate) fn answering(status: u16) -> Self {
        let exports = Arc::<Mutex<Vec<Export>>>::default();
        let kept = exports.clone();
        let server = Server::start(move |request| {
            let names = ["Content-Type", "Authorization", "x-api-key", "Langsmith-Project"];
            let headers = names.map(|name| request.header(name).to_owned());
            kept.lock().unwrap().push(Export { path: request.url.path().into(), headers, body: request.body.clone() });
            Response::json(status, &json!({})).with_header("Location", "/moved")
        });
        Self { server, exports }
    }

    pub(crate) fn url(&self) -> &str {
        &self.server.origin
    }

    pub(crate) fn exports(&self) -> Vec<Export> {
        self.exports.lock().unwrap().clone()
    }

    /// Every span that came as JSON, with its attributes as fields of its own.
    pub(crate) fn spans(&self) -> Vec<Value> {
        let mut spans = Vec::new();
        for export in self.exports() {
            let request: Value = serde_json::from_slice(&export.body).unwrap();
            spans.extend(request["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone());
        }
        for span in &mut spans {
            for attribute in span["attributes"].take().as_array().unwrap() {
                let value = attribute["value"].as_object().unwrap().values().next().unwrap();
                span[attribute["key"].as_str().unwrap()] = value.clone();
            }
        }
        spans
    }
}
