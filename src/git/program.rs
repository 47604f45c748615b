use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::entry::Entry;
use crate::process::{Finished, Process};
use crate::types::{Cancel, Error, Result};

/// Set when the agent is started from a git hook or alias, and wrong for any other repository or index.
const INHERITED: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
];

/// The harness's git runs outside the sandbox, so it starts no hook or daemon, and tidies nothing.
const QUIET: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
];

/// The git program, aimed at one repository.
#[derive(Debug, Clone)]
pub(super) struct Git {
    dir: PathBuf,
    env: Vec<(String, OsString)>,
    config: Vec<String>,
    attended: bool,
    pub cancel: Cancel,
}

impl Git {
    pub fn new(dir: &Path, cancel: &Cancel) -> Self {
        let config = QUIET.map(String::from).into();
        Self { dir: dir.into(), env: Vec::new(), config, attended: false, cancel: cancel.clone() }
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("LANGUAGE", "en")
    }

    /// Without the settings that keep it quiet, to read the user's settings as they are.
    pub fn plain(self) -> Self {
        Self { config: Vec::new(), ..self }
    }

    /// Whether someone is there to type a password or a passphrase.
    pub fn attended(self, attended: bool) -> Self {
        Self { attended, ..self }
    }

    /// For what has to be done even once the run is interrupted.
    pub fn past_interrupts(&self) -> Self {
        Self { cancel: Cancel::default(), ..self.clone() }
    }

    pub fn dir(self, dir: &Path) -> Self {
        Self { dir: dir.into(), ..self }
    }

    pub fn env(mut self, name: impl Into<String>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn config(mut self, settings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.config.extend(settings.into_iter().map(Into::into));
        self
    }

    pub fn process<'a>(&self, args: &[impl AsRef<OsStr>]) -> Process<'a> {
        let mut silence = Vec::new();
        if !self.attended {
            silence.extend([
                ("GIT_TERMINAL_PROMPT", "0"),
                ("GCM_INTERACTIVE", "never"),
                ("SSH_ASKPASS_REQUIRE", "force"),
            ]);
            // ssh and ssh-keygen would read the terminal, and in the background that stops them for good.
            if std::env::var_os("SSH_ASKPASS").is_none() {
                silence.push(("SSH_ASKPASS", "false"));
            }
        }
        Process::new("git")
            .attended(self.attended)
            .envs(silence)
            .args(self.config.iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .dir(&self.dir)
            .without_envs(&INHERITED)
            .envs(self.env.iter().map(|(name, value)| (name, value)))
    }

    /// For commands whose failure is an answer.
    pub fn attempt(&self, args: &[&str]) -> Result<Finished> {
        self.process(args).run(&self.cancel)
    }

    pub fn bytes(&self, args: &[&str]) -> Result<Vec<u8>> {
        output_of(args, self.attempt(args)?)
    }

    pub fn feed(&self, args: &[&str], input: impl Into<Vec<u8>>) -> Result<Vec<u8>> {
        output_of(args, self.process(args).input(input).run(&self.cancel)?)
    }

    /// Sets or removes these entries of the index. `id_length` is that of the repository's ids.
    pub fn update_index<'a>(
        &self,
        edits: impl Iterator<Item = (&'a str, Option<&'a Entry>)>,
        id_length: usize,
    ) -> Result<()> {
        let lines = edits.map(|(path, entry)| match entry {
            Some(Entry { mode, id }) => format!("{} {id}\t{path}\0", mode.octal()),
            None => format!("0 {}\t{path}\0", "0".repeat(id_length)),
        });
        self.feed(&["update-index", "-z", "--replace", "--index-info"], lines.collect::<String>()).map(drop)
    }

    pub fn text(&self, args: &[&str]) -> Result<String> {
        self.bytes(args).map(|bytes| line(&bytes))
    }

    pub fn text_if_any(&self, args: &[&str]) -> Result<Option<String>> {
        let finished = self.attempt(args)?;
        Ok(if finished.succeeded() { Some(line(&finished.stdout)) } else { None })
    }
}

pub(super) fn output_of(args: &[&str], finished: Finished) -> Result<Vec<u8>> {
    if finished.succeeded() {
        return Ok(finished.stdout);
    }
    Err(Error::outside(format!("git {} failed: {}", args.first().unwrap_or(&""), finished.complaint())))
}

pub(super) fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').into()
}

/// The fields of `-z` output.
pub(super) fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}
