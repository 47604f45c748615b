//! The `[index]` table, which is the user's alone.

use std::path::Path;

use super::file::{IndexSettings, SettingsFile};
use super::{Env, Home, USER_FILE, dotenv};
use crate::types::Result;

/// As the user wrote it. A wrong one is found when it is used, so that it stops no task.
pub(crate) struct EmbeddingModel(pub String);

impl EmbeddingModel {
    pub(super) fn chosen(user: &IndexSettings, env: &Env) -> Option<Self> {
        match env.get("AGENT_EMBEDDINGS").or(user.embeddings.as_deref())? {
            "" | "none" => None,
            spec => Some(Self(spec.into())),
        }
    }

    /// For a command that needs no other setting. It adds the user's variables to `env`.
    pub fn of_user(env: &mut Env, root: &Path, dotenv_tracked: bool) -> Result<Option<Self>> {
        dotenv::load(env, root, dotenv_tracked)?;
        let user = SettingsFile::of_user(&Home::locate(env)?.config_file())?;
        env.fill(USER_FILE, user.env);
        Ok(Self::chosen(&user.index, env))
    }
}
