//! A model's folder, read into something that turns text into a vector.

use std::fs;
use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::bert::{Bert, Shape};
use super::wordpiece::WordPiece;
use crate::types::{Cancel, Result};

pub(super) const CONFIG: &str = "config.json";
pub(super) const POOLING: &str = "1_Pooling/config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const VOCABULARY: &str = "vocab.txt";
pub(super) const VOCABULARY_CONFIG: &str = "tokenizer_config.json";
pub(super) const WEIGHTS: &str = "model.safetensors";

pub(super) struct Encoder {
    shape: Shape,
    tokenizer: WordPiece,
    bert: Bert,
}

impl Encoder {
    pub fn load(folder: &Path) -> Result<Self, String> {
        let shape = shape(folder)?;
        let tokenizer = if folder.join(TOKENIZER).exists() || !folder.join(VOCABULARY).exists() {
            WordPiece::from_json(&json(folder, TOKENIZER)?)?
        } else {
            let config = optional_json(folder, VOCABULARY_CONFIG)?;
            WordPiece::from_list(&String::from_utf8_lossy(&read(folder, VOCABULARY)?), &config)?
        };
        if !tokenizer.fits(shape.vocab_size.get()) {
            return Err(format!("its vocabulary is larger than {CONFIG} says"));
        }
        Ok(Self { bert: Bert::load(&shape, &read(folder, WEIGHTS)?)?, shape, tokenizer })
    }

    /// The vector of the first `most_tokens` of `text`.
    pub fn embed(&self, text: &str, most_tokens: usize, cancel: &Cancel) -> Result<Vec<f32>> {
        let limit = most_tokens.min(self.shape.max_position_embeddings.get());
        self.bert.encode(&self.tokenizer.tokens(text, limit), cancel)
    }
}

/// Refuses a model of another kind. It needs only the small files.
pub(super) fn shape(folder: &Path) -> Result<Shape, String> {
    let shape = Shape::read(&json(folder, CONFIG)?)?;
    if optional_json(folder, POOLING)?["pooling_mode_mean_tokens"] == false {
        return Err(format!("only mean pooling is supported, and {POOLING} asks for another"));
    }
    Ok(shape)
}

pub(super) fn is_complete(folder: &Path) -> bool {
    let has = |name| folder.join(name).is_file();
    has(CONFIG) && has(WEIGHTS) && (has(TOKENIZER) || has(VOCABULARY))
}

/// Changes when a file of the model does. Hashing the weights themselves would take longer than a search.
pub(super) fn fingerprint(folder: &Path) -> Sha256 {
    let stamps = [CONFIG, TOKENIZER, VOCABULARY, VOCABULARY_CONFIG, WEIGHTS]
        .map(|name| folder.join(name).metadata().ok().map(|file| (file.len(), file.modified().ok())));
    Sha256::new_with_prefix(format!("{folder:?} {stamps:?}"))
}

fn read(folder: &Path, name: &str) -> Result<Vec<u8>, String> {
    fs::read(folder.join(name)).map_err(|error| format!("cannot read {name}: {error}"))
}

fn json(folder: &Path, name: &str) -> Result<Value, String> {
    serde_json::from_slice(&read(folder, name)?).map_err(|error| format!("{name} is damaged: {error}"))
}

fn optional_json(folder: &Path, name: &str) -> Result<Value, String> {
    if folder.join(name).exists() { json(folder, name) } else { Ok(Value::Null) }
}
