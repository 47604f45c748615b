//! The embedding model of `agent index` and `agent search`, both of which can do without it.

use std::path::Path;

use super::output::warn;
use crate::config::{EmbeddingModel, Env, Home};
use crate::git::Repo;
use crate::model::Embedder;
use crate::types::{Cancel, Result};

/// Gives `work` the model, if the user has chosen one. A failure other than an interruption is a warning.
pub(super) fn with_model(root: &Path, cancel: &Cancel, work: impl FnOnce(&Embedder) -> Result<()>) -> Result<()> {
    let result = open(root, cancel).and_then(|model| model.as_ref().map_or(Ok(()), work));
    cancel.check()?;
    if let Err(error) = result {
        warn(&format!("searching goes on without embeddings: {error}"));
    }
    Ok(())
}

fn open(root: &Path, cancel: &Cancel) -> Result<Option<Embedder>> {
    let mut env = Env::of_process([]);
    let home = Home::locate(&env)?;
    let dotenv_tracked = root.join(".env").exists() && Repo::discover(root, cancel)?.tracks(".env")?;
    let model = EmbeddingModel::of_user(&mut env, root, dotenv_tracked)?;
    model.map(|model| Embedder::open(&model, &env, &home)).transpose()
}
