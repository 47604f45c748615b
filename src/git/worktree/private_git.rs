//! The `.git` of a private checkout, for the git commands that are run in it.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;

use ignore::WalkBuilder;

use super::Worktree;
use crate::files::copy_with_its_time;
use crate::git::HookSettings;
use crate::git::hook_settings::is_switch;
use crate::git::removal::remove;
use crate::git::stray_files::{literal_pattern, stray_files};
use crate::types::secret_files::secret_file_globs;
use crate::types::{CommitId, Context, Result};

const BRANCH: &str = "refs/heads/work";
const ALL_REFS: &[&str] = &["refs/heads", "refs/remotes", "refs/tags"];

impl Worktree {
    /// Has `git log -p` and `git grep` take the secret files for binary, as they are and as they ever were.
    pub fn hide_secret_files_in_diffs(&mut self, allowed: &[String]) {
        let in_any_case = |glob: String| -> String {
            let spell =
                |c: char| if c.is_ascii_lowercase() { format!("[{c}{}]", c.to_ascii_uppercase()) } else { c.into() };
            glob.chars().map(spell).collect()
        };
        let [secret, harmless] = secret_file_globs();
        let hidden = secret.into_iter().map(|glob| in_any_case(glob) + " -diff\n");
        let shown = harmless.into_iter().map(in_any_case).chain(allowed.iter().map(|glob| format!("{glob:?}")));
        self.attributes = hidden.chain(shown.map(|glob| glob + " !diff\n")).collect();
    }

    /// Gives the folder a repository of its own with `head` checked out.
    pub fn mount_git(&self, head: &CommitId) -> Result<()> {
        self.mount(BRANCH, head, self.users_tags(), &self.hook_switches())
    }

    /// The same as in a clone, which has the user's branches too: a check may ask what differs from one.
    pub fn mount_git_for_check(&self, head: &CommitId) -> Result<()> {
        self.mount(BRANCH, head, self.all_refs.get_or_init(|| self.users_refs(ALL_REFS)), &self.hook_switches())
    }

    /// The same as a hook would find it in the user's repository: on `branch`, with their refs and settings.
    pub fn mount_git_for_hook(&self, branch: &str, head: &CommitId, settings: &HookSettings) -> Result<()> {
        let refs = self.users_refs(ALL_REFS);
        self.mount(&format!("refs/heads/{branch}"), head, &refs, &settings.local)
    }

    /// Has the index of a mounted repository say what the user's says, so that git knows which files are untracked.
    pub fn mirror_users_index(&self) -> Result<()> {
        let entries = self.store.repo.git.bytes(&["ls-files", "--stage", "-z"])?;
        let made = self.dir.with_extension("users-index");
        let _ = fs::remove_file(&made);
        self.store.git.clone().env("GIT_INDEX_FILE", &made).feed(&["update-index", "-z", "--index-info"], entries)?;
        let index = self.dir.join(".git/index");
        // Git writes none that would be empty.
        if made.exists() { fs::rename(made, index) } else { remove(&index) }.context("copy the index")
    }

    /// Whether no command has made or moved a branch, a tag, the stash or `HEAD` since [`Self::mount_git`].
    pub fn has_refs_as_mounted(&self, head: &CommitId) -> bool {
        let git_dir = self.dir.join(".git");
        let holds = |name: &str, content: &[u8]| {
            let file = git_dir.join(name);
            file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == content.len() as u64)
                && fs::read(file).is_ok_and(|found| found == content)
        };
        let refs = WalkBuilder::new(git_dir.join("refs")).standard_filters(false).build().flatten();
        holds("HEAD", format!("ref: {BRANCH}\n").as_bytes())
            && holds(BRANCH, format!("{head}\n").as_bytes())
            && holds("packed-refs", self.users_tags())
            && refs.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir())).count() == 1
    }

    fn mount(&self, branch: &str, head: &CommitId, refs: &[u8], settings: &str) -> Result<()> {
        let git_dir = self.dir.join(".git");
        let repo = &self.store.repo;
        let mut config = format!("{settings}[core]\n\tbare = false\n");
        if repo.object_format != "sha1" {
            config +=
                &format!("\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = {}\n", repo.object_format);
        }
        self.update_index(&mut self.state())?;
        let create = || -> io::Result<()> {
            remove(&git_dir)?;
            if self.withheld.is_some() {
                return Ok(());
            }
            let branch_file = git_dir.join(branch);
            fs::create_dir_all(branch_file.parent().unwrap_or(&git_dir))?;
            for folder in ["objects/info", "info"] {
                fs::create_dir_all(git_dir.join(folder))?;
            }
            fs::write(git_dir.join("HEAD"), format!("ref: {branch}\n"))?;
            fs::write(branch_file, format!("{head}\n"))?;
            fs::write(git_dir.join("config"), config)?;
            fs::write(git_dir.join("packed-refs"), refs)?;
            let objects = self.only_objects.as_ref().unwrap_or(&self.store.objects);
            fs::write(git_dir.join("objects/info/alternates"), objects.as_os_str().as_bytes())?;
            fs::write(git_dir.join("info/attributes"), &self.attributes)?;
            let theirs = fs::read_to_string(repo.common_dir.join("info/exclude")).unwrap_or_default();
            let hidden: String = self.hidden.iter().map(|path| literal_pattern(path) + "\n").collect();
            let strays = Vec::from_iter(stray_files()).join("\n");
            fs::write(git_dir.join("info/exclude"), format!("{theirs}\n{strays}\n{hidden}"))?;
            if self.only_objects.is_some() {
                fs::write(git_dir.join("shallow"), format!("{head}\n"))?;
            } else if let Ok(shallow) = fs::read(repo.common_dir.join("shallow")) {
                fs::write(git_dir.join("shallow"), shallow)?;
            }
            copy_with_its_time(fs::File::open(&self.index)?, &git_dir.join("index"))
        };
        create().context(format!("create {}", git_dir.display()))
    }

    /// A check may run a hook's script, which takes its options from this section. Any text there may be a credential.
    fn hook_switches(&self) -> String {
        let options = self.store.repo.settings().filter_map(|(key, value)| Some((key.strip_prefix("hooks.")?, value)));
        let switches = options.filter(|(name, value)| !name.contains('.') && is_switch(value));
        switches.map(|(name, value)| format!("[hooks]\n\t{name} = {value}\n")).collect()
    }

    /// Builds often take their version from `git describe`.
    fn users_tags(&self) -> &[u8] {
        if self.only_objects.is_some() {
            return &[];
        }
        self.tags.get_or_init(|| self.users_refs(&["refs/tags"]))
    }

    fn users_refs(&self, places: &[&str]) -> Vec<u8> {
        self.store
            .repo
            .git
            .bytes(&[&["for-each-ref", "--format=%(objectname) %(refname)"], places].concat())
            .unwrap_or_default()
    }
}
