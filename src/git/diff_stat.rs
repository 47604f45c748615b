//! What `git diff --stat` says of two trees: renames, and counts of lines.

use std::collections::BTreeMap;

use super::Store;
use super::program::fields;
use crate::types::{Result, TreeId};

pub(crate) struct FileStat {
    pub path: String,
    pub renamed_from: Option<String>,
    /// Both are 0 for a binary file.
    pub added: usize,
    pub removed: usize,
}

impl Store {
    pub fn diff_stat(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FileStat>> {
        let options = ["diff-tree", "-r", "-z", "--find-renames", "--numstat", "--no-ext-diff", "--no-textconv"];
        let listing = self.git.bytes(&[&options[..], &[from, to]].concat())?;
        let mut fields = fields(&listing).map(|field| String::from_utf8_lossy(field).into_owned());
        let mut stats = Vec::new();
        while let Some(line) = fields.next() {
            let [added, removed, path] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
            // A rename's two paths follow as fields of their own.
            let renamed_from = if path.is_empty() { fields.next() } else { None };
            let path = if path.is_empty() { fields.next().unwrap_or_default() } else { path.into() };
            let (added, removed) = (added.parse().unwrap_or(0), removed.parse().unwrap_or(0));
            stats.push(FileStat { path, renamed_from, added, removed });
        }
        Ok(stats)
    }

    /// The former path of each renamed file, by its new one.
    pub fn renames(&self, from: &TreeId, to: &TreeId) -> Result<BTreeMap<String, String>> {
        let changes = self.changes(from, to)?;
        if changes.iter().all(|change| change.before.is_some()) || changes.iter().all(|change| change.after.is_some()) {
            return Ok(BTreeMap::new());
        }
        Ok(self.diff_stat(from, to)?.into_iter().filter_map(|stat| Some((stat.path, stat.renamed_from?))).collect())
    }
}
