//! Where the generated workflows find this project's action.

use std::path::{Path, PathBuf};

use crate::config::{Installation, own_release};
use crate::files::read_within;
use crate::git::{Remote, Repo};
use crate::github::RepoName;
use crate::types::text::{from_saved, pattern};
use crate::types::{Cancel, limits};

const PLACEHOLDER: &str = "OWNER/REPO@REF";
const REMINDER: &str = " # REPLACE with the action's address.";

/// `None` if it is unknown.
pub(super) struct ActionAddress(Option<String>);

pub(super) fn parse(text: &str) -> Result<String, &'static str> {
    let fits = pattern!(r"^[A-Za-z0-9][\w.-]*(/[\w.-]+)+@[\w./-]+$").is_match(text);
    if fits { Ok(text.into()) } else { Err("name the repository that holds action.yml and a tag, as OWNER/REPO@REF") }
}

/// What the repository's workflows use already.
fn in_workflows(workflows: &[PathBuf]) -> Option<String> {
    let step = pattern!(r"(?mR)uses: *(\S+).*\n +with:.*\n(?:.*\n){0,5}? +stage: *(check|work|publish|verify)\b");
    workflows.iter().find_map(|path| {
        let text = from_saved(&read_within(path, limits::SETTINGS).ok()?.ok()?);
        parse(&step.captures(&text)?[1]).ok().filter(|address| address != PLACEHOLDER)
    })
}

fn where_installed_from() -> Option<String> {
    let checkout = match Installation::find()? {
        Installation::Git { url, commit } => {
            let name = RepoName::from_remote(url.as_str()).filter(|name| name.host == "github.com")?;
            return parse(&format!("{name}@{commit}")).ok();
        }
        Installation::Checkout(folder) => Repo::discover(&folder, &Cancel::default()).ok()?,
    };
    let head = checkout.commit_of("HEAD").ok()??;
    let is_pushed = !Remote::of(&checkout, None).ok()?.last_seen_with(&checkout, &head).ok()?.is_empty();
    let has_the_action = checkout.file_at(&head, "action.yml").ok()?.is_some();
    if is_pushed && has_the_action { parse(&format!("{}@{head}", on_github_com(&checkout)?)).ok() } else { None }
}

pub(super) fn on_github_com(repo: &Repo) -> Option<RepoName> {
    RepoName::from_remote(Remote::of(repo, None).ok()?.repository_url()).filter(|name| name.host == "github.com")
}

impl ActionAddress {
    pub fn choose(given: Option<String>, workflows: &[PathBuf]) -> Self {
        Self(
            given
                .or_else(where_installed_from)
                .or_else(|| parse(&own_release()?).ok())
                .or_else(|| in_workflows(workflows)),
        )
    }

    pub fn put_into(&self, workflow: &str) -> String {
        let address = self.0.clone().unwrap_or(format!("{PLACEHOLDER}{REMINDER}"));
        workflow.replace("%action%", &address)
    }

    /// The text of a workflow that was written without an address, with this one and with all the user's edits.
    pub fn in_place_of_the_placeholder(&self, workflow: &Path) -> Option<String> {
        let text = String::from_utf8(read_within(workflow, limits::SETTINGS).ok()?.ok()?).ok()?;
        let completed = text.replace(REMINDER, "").replace(PLACEHOLDER, self.0.as_ref()?);
        if text.contains(PLACEHOLDER) && !workflow.is_symlink() { Some(completed) } else { None }
    }

    pub fn warning(&self) -> Option<String> {
        if self.0.is_some() {
            return None;
        }
        Some(format!(
            "this build does not know where its action is published, so the workflow says {PLACEHOLDER} and cannot \
             run yet. --action names the address."
        ))
    }

    pub fn preparation(&self) -> Option<String> {
        if self.0.is_some() {
            return None;
        }
        Some(format!(
            "Replace each {PLACEHOLDER} in .github/workflows with a repository that holds this project, and a tag."
        ))
    }
}
