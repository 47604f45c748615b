//! The MCP servers that a repository defines. They would run outside the sandbox, so each needs the user's trust.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Project, Session};
use crate::config::{SERVER_FILES, ServerSettings, Settings, Trust, servers_in};
use crate::ecosystem::tree::joined;
use crate::git::Store;
use crate::types::text::{list, pattern, printable, shell_word};
use crate::types::{CommitId, Error, Event, Observer, Options, Result, TreeId};

#[derive(Serialize)]
pub(crate) struct RepoServer {
    pub name: String,
    pub file: &'static str,
    pub definition: ServerSettings,
    /// The repository's files that the definition names, each with the hash of its content.
    pub scripts: BTreeMap<String, String>,
    /// `None` until the user has answered for this very definition and these very scripts.
    pub trusted: Option<bool>,
}

impl RepoServer {
    /// Those in the commit `base`, but for any whose name the user's own settings have taken.
    pub(super) fn all(
        store: &Store,
        base: &CommitId,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Vec<Self>> {
        let tree = store.tree_of(base)?;
        let mut servers = Vec::<Self>::new();
        let mut warnings = Vec::new();
        for file in SERVER_FILES {
            let Some(bytes) = store.read_settings(&tree, file)? else { continue };
            for (name, definition) in servers_in(file, &bytes, &mut warnings) {
                if !settings.servers.contains_key(&name) && servers.iter().all(|other| other.name != name) {
                    let scripts = scripts(store, &tree, &definition)?;
                    servers.push(Self { name, file, definition, scripts, trusted: None });
                }
            }
        }
        warnings.iter().for_each(|warning| observer.see(Event::Warning(warning)));
        servers.retain(|server| !server.definition.disabled);
        servers.sort_by(|a, b| a.name.cmp(&b.name));
        if !servers.is_empty() {
            let answers = Trust::of(&settings.home, &store.repo.root).answers()?;
            servers.iter_mut().for_each(|server| server.trusted = answers.get(&server.digest()).copied());
        }
        Ok(servers)
    }

    /// Stored trust depends on this spelling.
    fn digest(&self) -> String {
        let ServerSettings { command, args, env, url, headers, timeout: _, disabled: _ } = &self.definition;
        format!("{:x}", Sha256::digest(json!([self.name, command, args, env, url, headers, self.scripts]).to_string()))
    }

    pub(super) fn decide(&mut self, trusted: bool, store: &Store, settings: &Settings) -> Result<()> {
        self.trusted = Some(trusted);
        Trust::of(&settings.home, &store.repo.root).record(&self.name, &self.digest(), trusted)
    }

    /// All that the trust covers. No text of the repository's can pass for a line of ours.
    pub fn description(&self) -> String {
        let ServerSettings { command, args, env, url, headers, .. } = &self.definition;
        let words: Vec<_> = command.iter().chain(args).map(|word| shell_word(word)).collect();
        let lines = [format!("MCP server {}, from {}", self.name, self.file)]
            .into_iter()
            .chain(command.iter().map(|_| format!("  runs, outside the sandbox: {}", words.join(" "))))
            .chain(env.iter().map(|(name, value)| format!("  with the variable: {name}={value}")))
            .chain(url.iter().map(|url| format!("  connects to: {url}")))
            .chain(headers.iter().map(|(name, value)| format!("  with the header: {name}: {value}")))
            .chain(self.scripts.keys().map(|path| format!("  names the repository's file: {path}")));
        lines.map(|line| printable(&line.replace('\n', "\\n")) + "\n").collect()
    }
}

/// Every word is tried as a path and as a module: in a shell line, after `--flag=` and in a variable's default too.
fn scripts(store: &Store, tree: &TreeId, definition: &ServerSettings) -> Result<BTreeMap<String, String>> {
    let separator = pattern!(r#":-|[\s=:,;&|<>(){}'"`]"#);
    let texts = definition.command.iter().chain(&definition.args).chain(definition.env.values());
    let words = texts.flat_map(|text| separator.split(text).chain([text.trim_start_matches("${workspaceFolder}")]));
    let mut scripts = BTreeMap::new();
    for path in words.map(|word| joined("", word)).filter(|path| !path.is_empty() && !path.contains('\0')) {
        let module = joined("", &path.replace('.', "/"));
        let python = [".py", "/__main__.py"].map(|end| joined("", &format!("{module}{end}")));
        let others = ["", ".js", "/index.js"].map(|end| format!("{path}{end}"));
        for path in python.into_iter().chain(others) {
            if let Some(bytes) = store.read(tree, &path)? {
                scripts.insert(path, format!("{:x}", Sha256::digest(bytes)));
            }
        }
    }
    Ok(scripts)
}

/// The servers in `HEAD`, or the one called `name`, after `decision` has been recorded for them.
pub(crate) fn repo_servers(session: &Session, name: Option<&str>, decision: Option<bool>) -> Result<Vec<RepoServer>> {
    let Project { settings, store, base, .. } = Project::find(session, &Options::default())?;
    let mut servers = RepoServer::all(&store, &base, &settings, &*session.observer)?;
    if let Some(name) = name {
        let known: Vec<_> = servers.iter().map(|server| server.name.clone()).collect();
        servers.retain(|server| server.name == name);
        if servers.is_empty() {
            let hint = if known.is_empty() {
                format!("commit it in one of {}", SERVER_FILES.join(", "))
            } else {
                format!("name one of {}", list(&known, 10))
            };
            return Err(Error::usage(format!("the last commit defines no MCP server {name}"), hint));
        }
    }
    if let Some(trusted) = decision {
        servers.iter_mut().try_for_each(|server| server.decide(trusted, &store, &settings))?;
    }
    Ok(servers)
}
