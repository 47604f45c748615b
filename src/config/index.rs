//! The `[index]` table, which is the user's alone.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::file::SettingsFile;
use super::{Env, Home, USER_FILE, dotenv, home};
use crate::types::Result;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct IndexSettings {
    pub embeddings: Option<String>,
}

pub(crate) enum EmbeddingModel {
    /// `OWNER/NAME`.
    Hub(String),
    Folder(PathBuf),
}

impl EmbeddingModel {
    /// The spelling alone tells a folder, so that a repository cannot ship one in the place of a hub's model.
    pub(super) fn settle(user: &IndexSettings, env: &Env, root: &Path) -> Option<Self> {
        match env.get("AGENT_EMBEDDINGS").or(user.embeddings.as_deref())? {
            "" | "none" => None,
            folder if folder.starts_with(['/', '.', '~']) => Some(Self::Folder(root.join(home::expand(folder)))),
            name => Some(Self::Hub(name.into())),
        }
    }

    /// For a command that needs no other setting. It adds the user's variables to `env`.
    pub fn of_user(env: &mut Env, root: &Path, dotenv_tracked: bool) -> Result<Option<Self>> {
        dotenv::load(env, root, dotenv_tracked)?;
        let user = SettingsFile::of_user(&Home::locate(env)?.config_file())?;
        env.fill(USER_FILE, user.env);
        Ok(Self::settle(&user.index, env, root))
    }
}
