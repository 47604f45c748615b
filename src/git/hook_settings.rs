//! The user's git settings as a hook in the sandbox may have them.

use super::Repo;
use super::program::fields;
use crate::types::Result;
use crate::types::secrets::{find, is_secret_variable, without_login};
use crate::types::text::is_listed;

/// These lead to credentials or to other hosts, or describe files that a private checkout does not have.
const LEFT_OUT: &str = "credential http url include includeif sendemail imap extensions filter lfs index feature gc \
    maintenance safe submodule";
/// All that is taken of `core`.
const CORE: &str = "whitespace autocrlf eol safecrlf ignorecase filemode quotepath commentchar abbrev";

#[derive(Default)]
pub(crate) struct HookSettings {
    /// Both are in the syntax of git's files.
    pub local: String,
    pub global: String,
    pub values: Vec<String>,
    /// The keys that are left out as secrets.
    pub withheld: Vec<String>,
}

impl Repo {
    pub fn hook_settings(&self) -> Result<HookSettings> {
        let listing = self.git.clone().plain().bytes(&["config", "--list", "--show-scope", "-z"])?;
        let listing: Vec<_> = fields(&listing).map(String::from_utf8_lossy).collect();
        let mut settings = HookSettings::default();
        for [scope, entry] in listing.as_chunks().0 {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            let Some((section, name)) = key.rsplit_once('.') else { continue };
            let (section, subsection) = section.split_once('.').unwrap_or((section, ""));
            let is_wanted = match section {
                "core" => is_listed(CORE, name),
                "remote" => is_listed("url fetch", name),
                _ => !is_listed(LEFT_OUT, section),
            };
            if !is_wanted {
                continue;
            }
            // A scanner's pattern for logins is no address.
            let value =
                if url::Url::parse(value).is_ok() || section == "remote" { without_login(value) } else { value.into() };
            if !is_switch(&value) && is_secret(name, &value) {
                settings.withheld.push(key.into());
                continue;
            }
            let header =
                if subsection.is_empty() { section.into() } else { format!("{section} {}", quoted(subsection)) };
            let file = if is_listed("local worktree", scope) { &mut settings.local } else { &mut settings.global };
            *file += &format!("[{header}]\n\t{name} = {}\n", quoted(&value));
            settings.values.push(value);
        }
        Ok(settings)
    }
}

/// A small number counts too.
pub(super) fn is_switch(value: &str) -> bool {
    value.len() <= "false".len() && git2::Config::parse_bool(value).is_ok()
}

/// Git gives names in lower case, with nothing between their words.
fn is_secret(name: &str, value: &str) -> bool {
    let ends_so = ["pass", "key", "auth", "pwd"].iter().any(|end| name.ends_with(end)) && name != "signingkey";
    ends_so || is_secret_variable(name, value) || !find(value).is_empty()
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
