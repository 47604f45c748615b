//! Where the generated workflows find this project's action.

use crate::types::text::pattern;

const PLACEHOLDER: &str = "OWNER/REPO@REF";

/// `None` if it is unknown.
pub(super) struct ActionAddress(Option<String>);

pub(super) fn parse(text: &str) -> Result<String, &'static str> {
    let fits = pattern(r"^[A-Za-z0-9][\w.-]*(/[\w.-]+)+@[\w./-]+$").is_match(text);
    if fits { Ok(text.into()) } else { Err("name the repository that holds action.yml and a tag, as OWNER/REPO@REF") }
}

/// The release workflow sets `AGENT_ACTION` while it builds.
fn own_address() -> Option<String> {
    let repository = env!("CARGO_PKG_REPOSITORY").strip_prefix("https://github.com/");
    let at_this_version = repository
        .map(|name| format!("{}@v{}", name.trim_end_matches('/').trim_end_matches(".git"), env!("CARGO_PKG_VERSION")));
    parse(option_env!("AGENT_ACTION").or(at_this_version.as_deref())?).ok()
}

impl ActionAddress {
    pub fn choose(given: Option<String>) -> Self {
        Self(given.or_else(own_address))
    }

    pub fn put_into(&self, workflow: &str) -> String {
        let address = self.0.clone().unwrap_or(format!("{PLACEHOLDER} # REPLACE with the action's address."));
        workflow.replace("%action%", &address)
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
