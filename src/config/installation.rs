//! Where this program came from.

use std::path::PathBuf;

use url::Url;

use crate::files::read_within;
use crate::types::limits;
use crate::types::text::{from_saved, pattern};

/// That of a release build.
pub(crate) const OWN_COMMIT: Option<&str> = option_env!("AGENT_COMMIT");

pub(crate) enum Installation {
    Git { url: Url, commit: String },
    Checkout(PathBuf),
}

impl Installation {
    /// Cargo notes beside its `bin` where it installed each program from.
    pub fn find() -> Option<Self> {
        let notes = std::env::current_exe().ok()?.parent()?.with_file_name(".crates.toml");
        let notes = from_saved(&read_within(&notes, limits::SETTINGS).ok()?.ok()?);
        let line = format!(r#"(?m)^"agent {} \((git|path)\+([^"]+)\)""#, regex::escape(env!("CARGO_PKG_VERSION")));
        let (_, [kind, source]) = pattern(&line).captures(&notes)?.extract();
        let mut url = Url::parse(source).ok()?;
        if kind == "path" {
            return url.to_file_path().ok().map(Self::Checkout);
        }
        let commit = url.fragment()?.into();
        url.set_fragment(None);
        url.set_query(None);
        Some(Self::Git { url, commit })
    }
}

/// Where it is published on GitHub, as `OWNER/REPO@TAG`. The release workflow sets `AGENT_ACTION` while it builds.
pub(crate) fn own_release() -> Option<String> {
    let repository = env!("CARGO_PKG_REPOSITORY").strip_prefix("https://github.com/");
    let at_this_version = repository
        .map(|name| format!("{}@v{}", name.trim_end_matches('/').trim_end_matches(".git"), env!("CARGO_PKG_VERSION")));
    option_env!("AGENT_ACTION").map(Into::into).or(at_this_version)
}
