//! Starts the MCP servers of a run. They are outside the sandbox, so none starts where the model can write.

use std::path::{Path, PathBuf};

use super::trust::RepoServer;
use crate::config::{ServerSettings, Settings};
use crate::mcp::{Launch, Servers};
use crate::types::secrets::{remember, remember_variable};
use crate::types::text::{headline, shell_word};
use crate::types::{Approver, Cancel, Event, Observer, Result};
use crate::workspace::{Role, Workspace};

/// The variable that tells a server where the model works.
const CHECKOUT: &str = "AGENT_CHECKOUT";
const QUESTION: &str = "Trust this server, which can do whatever you can?";

/// With nobody to ask, a server that is not trusted yet is passed over.
pub(super) fn start(
    workspace: &Workspace,
    settings: &Settings,
    approver: Option<&dyn Approver>,
    observer: &dyn Observer,
    cancel: &Cancel,
) -> Result<Servers> {
    // Nothing would keep a server from what is hidden from commands.
    if !settings.sandbox.hidden.is_empty() {
        return Ok(Servers::default());
    }
    let theirs = trusted_servers(workspace, settings, approver, observer)?;
    let mut launches = Vec::new();
    let mut add =
        |name: &str, definition, dir: PathBuf| match fill_in(definition, settings, &dir, &workspace.folder(Role::Work))
        {
            Ok(settings) => launches.push(Launch { name: name.into(), settings, dir }),
            Err(why) => {
                observer.see(Event::Warning(&format!("Going on without the MCP server {}: {why}", headline(name, 80))))
            }
        };
    // In the repository's files, `npx` or `python -m` could run the repository's code in place of the user's server.
    for (index, (name, definition)) in settings.servers.iter().filter(|(_, one)| !one.disabled).enumerate() {
        add(name, definition, workspace.empty_folder(&format!("server-{index}"))?);
    }
    if !theirs.is_empty() {
        let mut checkout = workspace.checkout(Role::Servers, cancel)?;
        checkout.load(&workspace.store.tree_of(&workspace.base)?)?;
        if let Some(why) = checkout.provision()? {
            observer.see(Event::Warning(&format!("The MCP servers may lack dependencies: {why}")));
        }
        theirs.iter().for_each(|server| add(&server.name, &server.definition, checkout.worktree.dir.clone()));
    }
    Servers::start(&launches, observer, cancel)
}

fn trusted_servers(
    workspace: &Workspace,
    settings: &Settings,
    approver: Option<&dyn Approver>,
    observer: &dyn Observer,
) -> Result<Vec<RepoServer>> {
    let mut servers = RepoServer::all(&workspace.store, &workspace.base, settings, observer)?;
    for server in servers.iter_mut().filter(|server| server.trusted.is_none()) {
        match approver.and_then(|approver| approver.confirms(&server.description(), QUESTION)) {
            Some(trusted) => server.decide(trusted, &workspace.store, settings)?,
            None => observer.see(Event::Warning(&format!(
                "The MCP server {0} in {1} is new or has changed, and is not started until you trust it. \
                 See it with `agent mcp list`, then run: agent mcp trust {0}",
                shell_word(&headline(&server.name, 80)),
                server.file
            ))),
        }
    }
    servers.retain(|server| server.trusted == Some(true));
    Ok(servers)
}

/// The definition as it is run in `dir`, or why it may not be.
fn fill_in(
    definition: &ServerSettings,
    settings: &Settings,
    dir: &Path,
    checkout: &Path,
) -> Result<ServerSettings, String> {
    let value_of = |name: &str| match name {
        CHECKOUT => Some(checkout.display().to_string()),
        "workspaceFolder" => Some(dir.display().to_string()),
        name => settings.env.get(name).map(Into::into),
    };
    if let Some(name) = definition.address_from_dotenv(&settings.env) {
        return Err(format!("its address, ${{{name}}}, is from .env, and what you set elsewhere is not sent there"));
    }
    let mut filled = definition
        .expanded(value_of)
        .map_err(|name| format!("it needs ${{{}}}, which is not set", headline(&name, 80)))?;
    let is_changeable = |word: &&String| {
        let file = dir.join(word).canonicalize().ok().filter(|path| path.is_file());
        let mut writable = settings.sandbox.write.iter().filter_map(|folder| folder.canonicalize().ok());
        word.contains(&format!("{}/", checkout.display()))
            || file.is_some_and(|file| writable.any(|folder| file.starts_with(folder)))
    };
    if let Some(word) = filled.command.iter().chain(&filled.args).find(is_changeable) {
        return Err(format!("it names {}, which the model can change", headline(word, 200)));
    }
    if let Some(command) = filled.command.as_mut().filter(|command| command.contains('/')) {
        *command = dir.join(&*command).display().to_string();
    }
    filled.env.iter().for_each(|(name, value)| remember_variable(name, value));
    let url = filled.url.as_deref().and_then(|url| url::Url::parse(url).ok());
    url.iter().flat_map(url::Url::query_pairs).for_each(|(name, value)| remember_variable(&name, &value));
    for (name, value) in &filled.headers {
        if name.eq_ignore_ascii_case("authorization") {
            remember(value.rsplit(' ').next().unwrap_or_default())
        } else {
            remember_variable(&name.replace('-', "_"), value)
        }
    }
    filled.env.insert(CHECKOUT.into(), checkout.display().to_string());
    Ok(filled)
}
