//! A sentence encoder on this computer, as a second opinion on the best chunks.

mod bert;
mod encoder;
mod hub;
mod vectors;
mod wordpiece;

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::Reranker;
use crate::config::{EmbeddingModel, Env, Home};
use crate::types::text::shorten;
use crate::types::{Cancel, Error, Result};
use encoder::Encoder;
use hub::HubModel;
use vectors::Vectors;

/// The chunk nearest in meaning gains this share of its score, and the farthest gains nothing.
/// More made the ranking of bug reports worse: see `docs/retrieval.md`.
const WEIGHT: f32 = 0.05;
const QUERY_TOKENS: usize = 256;
const CHUNK_TOKENS: usize = 128;
/// Far more than those tokens take, so that a huge text is not tokenized in vain.
const MOST_CHARACTERS: usize = 10_000;

pub(crate) struct Embeddings {
    folder: PathBuf,
    /// E5 models were trained with a word before each text that says what it is.
    needs_prefixes: bool,
    cache: PathBuf,
    cancel: Cancel,
    timeout: Option<Duration>,
}

/// A text, and how many of its tokens count.
type Input = (String, usize);

impl Embeddings {
    /// Downloads the model if need be, after telling `announce` its name.
    pub fn fetch(
        model: &EmbeddingModel,
        env: &Env,
        home: &Home,
        cancel: &Cancel,
        announce: &dyn Fn(&str),
    ) -> Result<Self> {
        Self::new(model, env, home, cancel, |model| model.download(cancel, announce))
    }

    /// For a task, which waits for no download, and for the encoder only as long as `timeout`.
    pub fn at_hand(model: &EmbeddingModel, env: &Env, home: &Home, cancel: &Cancel, timeout: Duration) -> Result<Self> {
        let missing = Error::usage("the embedding model is not downloaded yet", "run `agent index`");
        Ok(Self { timeout: Some(timeout), ..Self::new(model, env, home, cancel, |_| Err(missing))? })
    }

    fn new(
        model: &EmbeddingModel,
        env: &Env,
        home: &Home,
        cancel: &Cancel,
        when_missing: impl FnOnce(&HubModel<'_>) -> Result<PathBuf>,
    ) -> Result<Self> {
        let (name, folder) = match model {
            EmbeddingModel::Folder(folder) => (folder.as_path(), folder.clone()),
            EmbeddingModel::Hub(name) => {
                let model = HubModel::new(name, env, &home.models())?;
                (Path::new(name), model.find().map_or_else(|| when_missing(&model), Ok)?)
            }
        };
        let name = name.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let needs_prefixes = name.split(['-', '_']).any(|word| word == "e5");
        Ok(Self { folder, needs_prefixes, cache: home.index(), cancel: cancel.clone(), timeout: None })
    }

    /// Reads the whole model, to find out whether it can be used.
    pub fn check(&self) -> Result<()> {
        Encoder::load(&self.folder).map(drop).map_err(|cause| self.unusable(cause))
    }

    /// The weights are read only if some vector is not remembered.
    fn vectors(&self, inputs: &[Input], cancel: &Cancel) -> Result<Vec<Vec<f32>>> {
        let width = encoder::shape(&self.folder).map_err(|cause| self.unusable(cause))?.hidden_size.get();
        let known = Vectors::new(&self.cache, encoder::fingerprint(&self.folder), width);
        let mut vectors: Vec<_> = inputs.iter().map(|(text, tokens)| known.get(text, *tokens)).collect();
        if vectors.contains(&None) {
            let encoder = Encoder::load(&self.folder).map_err(|cause| self.unusable(cause))?;
            let missing = inputs.iter().zip(&mut vectors).filter(|(_, vector)| vector.is_none()).collect();
            on_all_cores(missing, |((text, tokens), place): (&Input, &mut Option<_>)| {
                let vector = encoder.embed(text, *tokens, cancel)?;
                if !vectors::is_sound(&vector) {
                    return Err(self.unusable("model.safetensors is damaged: it gives no numbers"));
                }
                // One that cannot be kept is only computed again.
                let _ = known.put(text, *tokens, &vector);
                *place = Some(vector);
                Ok(())
            })?;
        }
        Ok(vectors.into_iter().flatten().collect())
    }

    fn unusable(&self, cause: impl Display) -> Error {
        Error::usage(
            format!("cannot use the embedding model in {}: {cause}", self.folder.display()),
            "replace that folder, or set index.embeddings to a model such as sentence-transformers/all-MiniLM-L6-v2",
        )
    }
}

impl Reranker for Embeddings {
    fn rerank(&self, query: &str, chunks: &[String]) -> Result<Vec<f32>> {
        if chunks.len() < 2 {
            return Ok(vec![1.0; chunks.len()]);
        }
        let input = |prefix, text, tokens| {
            (format!("{}{}", if self.needs_prefixes { prefix } else { "" }, shorten(text, MOST_CHARACTERS)), tokens)
        };
        let mut inputs = vec![input("query: ", query, QUERY_TOKENS)];
        inputs.extend(chunks.iter().map(|chunk| input("passage: ", chunk, CHUNK_TOKENS)));
        let in_time = self.cancel.within(self.timeout);
        let vectors = self.vectors(&inputs, &in_time).map_err(|error| match self.timeout {
            Some(time) if in_time.is_cancelled() && !self.cancel.is_cancelled() => {
                Error::outside(format!("the embedding model took more than {} s", time.as_secs()))
            }
            _ => error,
        })?;
        let nearness: Vec<f32> = vectors[1..].iter().map(|vector| bert::dot(vector, &vectors[0])).collect();
        // Models differ in how far their cosines spread, so only the place within the spread counts.
        let least = nearness.iter().copied().fold(f32::MAX, f32::min);
        let spread = nearness.iter().map(|near| near - least).fold(f32::EPSILON, f32::max);
        Ok(nearness.into_iter().map(|near| 1.0 + WEIGHT * (near - least) / spread).collect())
    }
}

fn on_all_cores<T: Send>(jobs: Vec<T>, work: impl Fn(T) -> Result<()> + Sync) -> Result<()> {
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(jobs.len());
    let jobs = Mutex::new(jobs.into_iter());
    let worker = || std::iter::from_fn(|| jobs.lock().ok()?.next()).try_for_each(&work);
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
