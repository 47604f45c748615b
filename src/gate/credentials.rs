//! Keeps credentials out of a change.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::edit::decode;
use crate::git::{Change, Store};
use crate::types::secret_files::{SecretFiles, is_secret_file};
use crate::types::secrets::{self, MARKER};
use crate::types::{Result, TreeId};

pub(super) const SETTING: &str = "`secrets.allow_files` in the user's config.toml";

pub(crate) struct Credentials {
    pub files: SecretFiles,
    store: Arc<Store>,
    /// A credential that this tree holds is not a new one, wherever it turns up.
    base: TreeId,
}

impl Credentials {
    pub fn new(store: &Arc<Store>, base: &TreeId, allowed_files: &[String]) -> Result<Self> {
        Ok(Self { files: SecretFiles::allowing(allowed_files)?, store: Arc::clone(store), base: base.clone() })
    }

    /// Why a file may not go from `before` to `after`. The reason never quotes the credential.
    pub fn objection(&self, path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Result<Option<String>> {
        let Some(after) = after.map(text_of) else { return Ok(None) };
        if before.is_none() && self.files.withholds(path) {
            return Ok(Some(format!("{path} is a secret file, and may be added only if {SETTING} names it.")));
        }
        let before = before.map(text_of).unwrap_or_default();
        if after.contains(MARKER) && after.matches(MARKER).count() > before.matches(MARKER).count() {
            return Ok(Some(format!(
                "{path} would gain {MARKER}, which stands for a credential. Edit around a line that holds one. For a \
                 new one, read an environment variable; in a test, use a value with EXAMPLE in it."
            )));
        }
        if self.files.allows(path) {
            return Ok(None);
        }
        let mut seen = BTreeSet::new();
        for found in secrets::find(&after) {
            let value = &after[found.at.clone()];
            if seen.insert(value) && !before.contains(value) && !self.store.holds(&self.base, value)? {
                let line = after[..found.at.start].matches('\n').count() + 1;
                return Ok(Some(format!(
                    "Line {line} of {path} adds a credential ({}). Read it from the environment instead. If it is a \
                     harmless fixture, {SETTING} can name the file.",
                    found.kind
                )));
            }
        }
        Ok(None)
    }
}

/// Whether `change` only gives a new name to a file that `all` removes. An ordinary file may not become a secret one.
pub(crate) fn is_move(change: &Change, all: &[Change]) -> bool {
    let is_source = |other: &Change| other.after.is_none() && other.before == change.after;
    change.before.is_none()
        && all.iter().any(|other| is_source(other) && (is_secret_file(&other.path) || !is_secret_file(&change.path)))
}

fn text_of(bytes: &[u8]) -> String {
    decode(bytes).map_or_else(|| String::from_utf8_lossy(bytes).into_owned(), Into::into)
}
