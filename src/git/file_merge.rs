//! A three-way merge, file by file, of trees that are no commits.

use git2::{FileFavor, MergeFileInput, MergeFileOptions};

use super::{Change, Entry, Mode, Store};
use crate::types::{Context, Result, TreeId};

pub(crate) struct FileMerge {
    /// From the file as it is to the merged one.
    pub change: Change,
    /// Whether both sides changed the same lines. The merged file then has those that came in.
    pub has_conflict: bool,
}

impl Store {
    /// What `incoming`, a change from the common ancestor, makes of its file in `tree`.
    pub fn merge_file(&self, tree: &TreeId, incoming: &Change) -> Result<FileMerge> {
        let own = self.entry(tree, &incoming.path)?;
        let (after, has_conflict) = match (&own, &incoming.after) {
            _ if own == incoming.before || own == incoming.after => (incoming.after.clone(), false),
            (Some(own), Some(theirs)) => self.merge_entries(incoming.before.as_ref(), own, theirs)?,
            _ => (incoming.after.clone(), true),
        };
        Ok(FileMerge { change: Change { path: incoming.path.clone(), before: own, after }, has_conflict })
    }

    fn merge_entries(&self, common: Option<&Entry>, own: &Entry, theirs: &Entry) -> Result<(Option<Entry>, bool)> {
        let sides = || common.into_iter().chain([own, theirs]);
        if !sides().all(|side| matches!(side.mode, Mode::File | Mode::Executable)) {
            return Ok((Some(theirs.clone()), true));
        }
        let common_text = common.map_or(Ok(Vec::new()), |entry| self.blob(&entry.id))?;
        let texts = [common_text, self.blob(&own.id)?, self.blob(&theirs.id)?];
        if texts.iter().any(|text| text.contains(&0)) {
            return Ok((Some(theirs.clone()), true));
        }
        let [common_input, own_input, their_input] = texts.each_ref().map(|text| {
            let mut input = MergeFileInput::new();
            input.content(text);
            input
        });
        let merge = |favor| {
            git2::merge_file(&common_input, &own_input, &their_input, Some(MergeFileOptions::new().favor(favor)))
                .context("merge a file")
        };
        let has_conflict = !merge(FileFavor::Normal)?.is_automergeable();
        let id = self.write_blob(merge(FileFavor::Theirs)?.content())?;
        let mode = if common.is_some_and(|common| common.mode == theirs.mode) { own.mode } else { theirs.mode };
        Ok((Some(Entry { mode, id }), has_conflict))
    }
}
