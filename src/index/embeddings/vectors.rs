//! Remembered vectors: a file of little-endian `f32`s for each, named by a hash of the model and the text.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::bert::{dot, floats};

/// The number is the format's version.
const FOLDER: &str = "vectors-v1";

pub(super) struct Vectors {
    folder: PathBuf,
    model: Sha256,
    width: usize,
}

impl Vectors {
    pub fn new(cache: &Path, model: Sha256, width: usize) -> Self {
        Self { folder: cache.join(FOLDER), model, width }
    }

    /// A damaged one counts as missing.
    pub fn get(&self, text: &str, most_tokens: usize) -> Option<Vec<f32>> {
        let vector = floats(&fs::read(self.path(text, most_tokens)).ok()?);
        (vector.len() == self.width && is_sound(&vector)).then_some(vector)
    }

    pub fn put(&self, text: &str, most_tokens: usize, vector: &[f32]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&vector.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())?;
        Ok(file.persist(self.path(text, most_tokens)).map(drop)?)
    }

    fn path(&self, text: &str, most_tokens: usize) -> PathBuf {
        let hash = self.model.clone().chain_update(format!(" {most_tokens} {text}")).finalize();
        self.folder.join(format!("{hash:x}"))
    }
}

/// Whether its length is 1, which also rules out what is not a number.
pub(super) fn is_sound(vector: &[f32]) -> bool {
    (dot(vector, vector) - 1.0).abs() < 1e-3
}
