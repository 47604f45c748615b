//! The `[sandbox]` table, which only the user may set.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Deserialize;

use super::Env;
use super::home::expand;
use crate::types::{Error, PreparedImage, Result, SandboxMode, SandboxOptions};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SandboxSettings {
    pub mode: SandboxMode,
    pub image: Option<String>,
    pub network: bool,
    pub env: Vec<String>,
    pub ports: Vec<NonZeroU16>,
    /// What the set-up of a changed tree may reach, beside the registries and what the base's did.
    pub hosts: Vec<String>,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// The values of the variables in `env`.
    #[serde(skip)]
    pub variables: Vec<(String, String)>,
    /// Files that the user's own commands name by their whole path, such as an interpreter or a policy script.
    #[serde(skip)]
    pub programs: Vec<PathBuf>,
    /// What stays out of reach even inside `read` or `write`.
    #[serde(skip)]
    pub hidden: Vec<PathBuf>,
    #[serde(skip)]
    pub prepared_image: Option<PreparedImage>,
}

impl SandboxSettings {
    pub(super) fn use_image(&mut self, image: &PreparedImage) {
        self.mode = SandboxMode::Container;
        self.image = Some(image.name.clone());
        self.prepared_image = Some(image.clone());
    }

    /// Closes these paths, and whatever the settings had opened inside them.
    pub fn hide(&mut self, paths: &[PathBuf]) {
        self.hidden.extend(paths.iter().filter_map(|path| path.canonicalize().ok()));
        let is_hidden = |path: &Path| self.hidden.iter().any(|hidden| path.starts_with(hidden));
        for open in [&mut self.read, &mut self.write] {
            open.retain(|path| !path.canonicalize().is_ok_and(|real| is_hidden(&real)));
        }
    }

    /// A path that does not exist cannot be opened. One inside `root` may be meant for another repository.
    pub(super) fn missing_paths(&self, root: &Path) -> Vec<String> {
        let named = [("read", &self.read), ("write", &self.write)].into_iter();
        let paths = named.flat_map(|(key, paths)| paths.iter().map(move |path| (key, path)));
        let missing = paths.filter(|(_, path)| !path.starts_with(root) && !path.exists());
        missing
            .map(|(key, path)| {
                format!(
                    "`sandbox.{key}` names {}, which does not exist. Create it, or mend the setting.",
                    path.display()
                )
            })
            .collect()
    }

    /// With the flags and the environment laid over them, and every path made whole.
    pub(super) fn settle<'a>(
        mut self,
        options: SandboxOptions,
        env: &Env,
        root: &Path,
        own_commands: impl Iterator<Item = &'a String>,
    ) -> Result<Self> {
        let named = env.get("AGENT_SANDBOX").map(|name| {
            SandboxMode::from_str(name, true).map_err(|_| {
                Error::usage(format!("AGENT_SANDBOX is `{name}`"), "set it to auto, partial, container or none")
            })
        });
        self.mode = options.mode.or(named.transpose()?).unwrap_or(self.mode);
        self.image = env.get("AGENT_SANDBOX_IMAGE").map(Into::into).or(self.image);
        self.network |= options.allow_network;
        self.ports.sort();
        self.ports.dedup();
        for path in self.read.iter_mut().chain(&mut self.write) {
            *path = root.join(expand(&path.to_string_lossy()));
        }
        self.variables = self.env.iter().filter_map(|name| Some((name.clone(), env.get(name)?.into()))).collect();
        let words = own_commands.flat_map(|line| shlex::split(line).unwrap_or_default());
        self.programs = words
            .map(|word| expand(&word.replacen("${HOME}", "~", 1).replacen("$HOME", "~", 1)))
            .filter(|path| path.is_absolute() && path.is_file())
            .collect();
        Ok(self)
    }
}
