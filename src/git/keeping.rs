//! Keeps a run's objects whatever becomes of the user's repository. Git stores no object that the repository has
//! already, and `git gc` there knows nothing of the run.

use std::fs;
use std::path::Path;

use ignore::WalkBuilder;

use super::store::reader;
use super::{Repo, Store};
use crate::types::{CommitId, Context, Result, TreeId};

/// A rebase or an amendment seldom reaches further back.
const COMMITS_KEPT: usize = 50;

impl Store {
    /// Copies what `trees` and the last commits up to `tip` need, and the remote's default branch lacks. It works after
    /// an interrupt too.
    pub fn keep<'a>(&self, trees: impl Iterator<Item = &'a TreeId>, tip: &CommitId) -> Result<()> {
        let git = self.git.past_interrupts();
        let recent = git.text(&["rev-list", "--first-parent", &format!("-n{}", COMMITS_KEPT + 1), tip, "--"])?;
        let defaults = git.text(&["for-each-ref", "--format=%(objectname)", "refs/remotes/*/HEAD"])?;
        let lasting = recent.lines().nth(COMMITS_KEPT).into_iter().chain(defaults.lines());
        let without = |commit: &str| format!("^{commit}\n^{commit}^{{tree}}\n");
        let excluded: String = lasting.map(without).collect();
        let trees: String = trees.map(|tree| format!("{tree}\n")).collect();
        let pack = self.objects.join("pack/pack").display().to_string();
        let args = ["pack-objects", "--revs", "--quiet", "--non-empty", "--window=0", "--missing=allow-any", &pack];
        // The runs from one commit share its pack.
        git.feed(&args, format!("{tip}\n{excluded}"))?;
        git.feed(&args, trees + &without(tip) + &excluded).map(drop)
    }

    /// Makes the empty `folder` an object folder with `commit` and `tree`, and with no other object.
    pub fn copy_only(&self, commit: &CommitId, tree: &TreeId, folder: &Path) -> Result<()> {
        let listing = ["rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=allow-any", commit, tree];
        let ids = self.git.bytes(&listing)?;
        // Git writes a pack in its own object folder first, and cannot move it to another disk.
        let alternates = folder.join("info/alternates");
        let lend = || {
            fs::create_dir_all(folder.join("pack"))?;
            fs::create_dir_all(folder.join("info"))?;
            fs::write(&alternates, self.objects.as_os_str().as_encoded_bytes())
        };
        lend().context(format!("create {}", folder.display()))?;
        let pack = folder.join("pack/pack").display().to_string();
        let git = self.git.clone().env("GIT_OBJECT_DIRECTORY", folder);
        git.feed(&["pack-objects", "--quiet", "--window=0", &pack], ids)?;
        fs::remove_file(&alternates).context(format!("remove {}", alternates.display()))
    }

    /// Gives the user's repository those of `commits` that it has lost and that were kept.
    pub fn hand_back(&self, commits: [&CommitId; 2]) -> Result<()> {
        for commit in commits.into_iter().filter(|commit| !self.repo.has_commit(commit)) {
            let tips = self.repo.git.text(&["for-each-ref", "--format=^%(objectname)"])?;
            let packed = self.git.process(&["pack-objects", "--revs", "--stdout", "--quiet"]);
            let packed = packed.input(format!("{commit}\n{tips}\n").replace("\n\n", "\n")).run(&self.git.cancel)?;
            if packed.succeeded() {
                self.repo.git.feed(&["unpack-objects", "-q"], packed.stdout)?;
            }
        }
        Ok(())
    }

    /// Takes in what was stored while the repository was at `former_root`.
    pub fn take_over(&self, former_root: &Path) -> Result<()> {
        let former = self.objects.with_file_name(Repo::key_of(former_root));
        if former == self.objects {
            return Ok(());
        }
        for file in WalkBuilder::new(&former).standard_filters(false).build().flatten() {
            let Ok(name) = file.path().strip_prefix(&former) else { continue };
            let place = self.objects.join(name);
            if file.path().is_file() && !place.exists() {
                let link = || {
                    fs::create_dir_all(place.parent().unwrap_or(&place))?;
                    fs::hard_link(file.path(), &place).or_else(|_| fs::copy(file.path(), &place).map(drop))
                };
                link().context(format!("write {}", place.display()))?;
            }
        }
        Ok(())
    }
}

impl Repo {
    /// Asks no remote, as git would in a partial clone.
    pub fn has_commit(&self, commit: &CommitId) -> bool {
        let objects = if self.object_format == "sha1" { reader(&self.common_dir.join("objects")) } else { None };
        match objects {
            Some(objects) => commit.parse().is_ok_and(|id| objects.find_commit(id).is_ok()),
            None => self.commit_of(commit).is_ok_and(|found| found.is_some()),
        }
    }
}
