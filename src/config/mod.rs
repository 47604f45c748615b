//! Settings: their files, their sources, and what they come to.

mod dotenv;
mod editor;
mod env;
mod evolve;
mod file;
mod home;
mod index;
mod installation;
mod key;
mod known;
mod listing;
mod mcp;
mod models;
mod rules;
mod sandbox;
mod server_files;
mod settings;
mod trust;

pub(crate) use editor::Editor;
pub(crate) use env::{Env, process_variables};
pub(crate) use evolve::EvolveSettings;
pub(crate) use file::{USER_FILE, checks_in};
pub(crate) use home::Home;
pub(crate) use index::EmbeddingModel;
pub(crate) use installation::{Installation, OWN_COMMIT, own_release};
pub(crate) use key::Key;
pub(crate) use listing::{Entry, Listing};
pub(crate) use mcp::ServerSettings;
pub(crate) use models::ModelSettings;
pub(crate) use rules::{CommandRules, HookRules, Rules};
pub(crate) use sandbox::SandboxSettings;
pub(crate) use server_files::{SERVER_FILES, servers_in};
pub(crate) use settings::{RepoFiles, Settings};
pub(crate) use trust::Trust;
