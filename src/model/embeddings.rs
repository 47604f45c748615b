//! Vectors for texts, from an endpoint that the user has set.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::endpoint::Endpoint;
use super::failure::{Failure, Kind};
use super::providers;
use super::retry::RetryPolicy;
use super::sse::ServerEvent;
use super::transport::{self, Silence, Sink, Transport};
use crate::config::{EmbeddingModel, Env, Home};
use crate::net;
use crate::types::{Cancel, Error, Result};

const HOW_TO_NAME: &str = "set index.embeddings or AGENT_EMBEDDINGS to ollama:NAME, openai:NAME, compat:NAME or none. \
                           For MiniLM: ollama pull all-minilm && agent config set index.embeddings ollama:all-minilm";
/// The number is the format's version: a file of little-endian `f32`s for each text.
const CACHE_FOLDER: &str = "vectors-v2";

/// Its length is 1.
type Vector = Vec<f32>;

pub(crate) struct Embedder {
    spec: String,
    name: String,
    route: &'static str,
    endpoint: Endpoint,
    silence: Silence,
    cache: PathBuf,
}

impl Embedder {
    /// Checks the set-up, and asks the endpoint nothing.
    pub fn open(EmbeddingModel(spec): &EmbeddingModel, env: &Env, home: &Home) -> Result<Self> {
        let (provider, name) = spec.split_once(':').unwrap_or_default();
        let route = match provider {
            "ollama" if !name.is_empty() => "/api/embed",
            "openai" | "compat" if !name.is_empty() => "/embeddings",
            _ => {
                let cause = format!("`{spec}` names no embeddings endpoint, and the agent runs no model itself");
                return Err(Error::usage(cause, HOW_TO_NAME));
            }
        };
        let endpoint = providers::endpoint(provider, env)?;
        Ok(Self {
            spec: spec.clone(),
            name: name.into(),
            route,
            endpoint,
            silence: RetryPolicy::from_env(env)?.for_side_request().silence,
            cache: home.index().join(CACHE_FOLDER),
        })
    }

    /// Finds out whether the model answers. A local server loads it meanwhile.
    pub fn check(&self, cancel: &Cancel) -> Result<()> {
        self.fetch(&["ready"], cancel).map(drop)
    }

    /// [`Self::similarities`], but it fails once `limit` is up.
    pub fn similarities_within(
        &self,
        limit: Duration,
        query: &str,
        texts: &[String],
        cancel: &Cancel,
    ) -> Result<Vec<f32>> {
        let in_time = cancel.within(Some(limit));
        let result = self.similarities(query, texts, &in_time);
        cancel.check()?;
        if result.is_err() && in_time.is_cancelled() {
            let error = Error::outside(format!("{} took more than {} s", self.spec, limit.as_secs()));
            return Err(error.with_hint("load it beforehand with `agent index`, or use a smaller model"));
        }
        result
    }

    /// The cosine between `query` and each of `texts`. Only what is not in the cache is sent.
    pub fn similarities(&self, query: &str, texts: &[String], cancel: &Cancel) -> Result<Vec<f32>> {
        let inputs: Vec<&str> = [query].into_iter().chain(texts.iter().map(String::as_str)).collect();
        let cached: Vec<Option<Vector>> = inputs.iter().map(|text| self.read_cache(text)).collect();
        let missing = inputs.iter().zip(&cached).filter(|(_, vector)| vector.is_none());
        let missing: Vec<&str> = missing.map(|(text, _)| *text).collect();
        let mut fetched = self.fetch(&missing, cancel)?.into_iter();
        let mut vectors: Vec<Vector> =
            cached.into_iter().filter_map(|vector| vector.or_else(|| fetched.next())).collect();
        // Another model has taken the name since some of them were cached.
        if !have_one_width(&vectors) {
            vectors = self.fetch(&inputs, cancel)?;
        }
        Ok(vectors[1..].iter().map(|vector| dot(vector, &vectors[0])).collect())
    }

    /// One vector for each text. It is tried once, since every caller can do without.
    fn fetch(&self, texts: &[&str], cancel: &Cancel) -> Result<Vec<Vector>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let transport = Transport::new(self.endpoint.url(self.route), self.endpoint.is_local())?;
        let mut request = transport.post(&json!({"model": self.name, "input": texts}));
        if let Some(key) = &self.endpoint.key {
            request = request.bearer_auth(key);
        }
        let request = request.headers(self.endpoint.headers.clone());
        let mut reader = Reader { expected: texts.len(), vectors: Vec::new() };
        let exchanged = net::wait(cancel, transport::exchange(request, self.silence, &mut reader))?;
        exchanged.map_err(|failure| {
            let cause =
                format!("{} at {} failed: {}", self.spec, self.endpoint.shown(), self.endpoint.describe(&failure));
            let hint = self.endpoint.hint(&failure).unwrap_or("check that it is an embedding model".into());
            Error::outside(cause).with_hint(hint)
        })?;
        for (text, vector) in texts.iter().zip(&reader.vectors) {
            // One that cannot be kept is only fetched again.
            let _ = self.write_cache(text, vector);
        }
        Ok(reader.vectors)
    }

    /// A damaged vector counts as missing.
    fn read_cache(&self, text: &str) -> Option<Vector> {
        let bytes = fs::read(self.cache_file(text)).ok()?;
        let vector: Vector = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        if is_unit(&vector) { Some(vector) } else { None }
    }

    fn write_cache(&self, text: &str, vector: &[f32]) -> io::Result<()> {
        fs::create_dir_all(&self.cache)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.cache)?;
        file.write_all(&vector.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())?;
        file.persist(self.cache_file(text))?;
        Ok(())
    }

    fn cache_file(&self, text: &str) -> PathBuf {
        let hash = Sha256::digest(format!("{}\0{}\0{text}", self.endpoint.url(self.route), self.name));
        self.cache.join(format!("{hash:x}"))
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Ollama { embeddings: Vec<Vec<f32>> },
    OpenAi { data: Vec<Item> },
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

struct Reader {
    expected: usize,
    vectors: Vec<Vector>,
}

impl Sink for Reader {
    fn event(&mut self, _: &ServerEvent) -> Result<(), Failure> {
        Err(Failure::new(Kind::WrongPlace, "the answer is a stream"))
    }

    fn document(&mut self, body: &Value) -> Result<(), Failure> {
        let vectors = match Answer::deserialize(body) {
            Ok(Answer::Ollama { embeddings }) => embeddings,
            Ok(Answer::OpenAi { mut data }) => {
                data.sort_by_key(|item| item.index);
                data.into_iter().map(|item| item.embedding).collect()
            }
            Err(_) if !body["error"].is_null() => return Err(Failure::of_payload(body)),
            Err(_) => Vec::new(),
        };
        let vectors: Vec<Vector> = vectors.iter().map(|vector| normalized(vector)).collect();
        if vectors.len() != self.expected || !have_one_width(&vectors) || !vectors.iter().all(|one| is_unit(one)) {
            return Err(Failure::new(Kind::Invalid, "the answer does not have one usable vector for each text"));
        }
        self.vectors = vectors;
        Ok(())
    }

    fn is_closed(&self) -> bool {
        false
    }

    fn is_whole(&self) -> bool {
        self.vectors.len() == self.expected
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalized(vector: &[f32]) -> Vector {
    let length = dot(vector, vector).sqrt();
    vector.iter().map(|value| value / length).collect()
}

/// This also rules out what is empty or not a number.
fn is_unit(vector: &[f32]) -> bool {
    (dot(vector, vector) - 1.0).abs() < 1e-3
}

fn have_one_width(vectors: &[Vector]) -> bool {
    vectors.windows(2).all(|pair| pair[0].len() == pair[1].len())
}
