use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::program::{Git, fields, line, output_of};
use crate::types::threads::both;
use crate::types::{Cancel, CommitId, Error, ErrorKind, Result, limits};

/// The user's repository, with its settings as they were when it was opened.
#[derive(Debug, Clone)]
pub(crate) struct Repo {
    pub root: PathBuf,
    /// The folder that linked worktrees share.
    pub common_dir: PathBuf,
    pub git_dir: PathBuf,
    pub(super) object_format: String,
    pub(super) git: Git,
    config: Vec<(String, String)>,
    /// The folder is in no repository of the user's, so nothing shows which of its files came from elsewhere.
    pub(super) is_stand_in: bool,
    /// For a copy of an earlier commit, the checkout whose installed dependencies it borrows.
    pub lender: Option<Box<Repo>>,
}

impl Repo {
    pub fn discover(dir: &Path, cancel: &Cancel) -> Result<Self> {
        if !dir.is_dir() {
            return Err(Error::usage(format!("there is no folder {}", dir.display()), "name a git repository with -C"));
        }
        Self::open(dir, Git::new(dir, cancel))
    }

    /// Whether git looks for a repository around `dir` and finds none, not even one that it refuses.
    pub fn is_absent(dir: &Path, cancel: &Cancel) -> bool {
        let asked = Git::new(dir, cancel).attempt(&["rev-parse", "--git-dir"]);
        asked.is_ok_and(|found| found.complaint().contains("not a git repository (or any"))
    }

    pub(super) fn open(dir: &Path, git: Git) -> Result<Self> {
        let asks = ["--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format"];
        let (listing, found) = both(
            || git.clone().plain().bytes(&["config", "--list", "-z"]),
            || git.attempt(&[&["rev-parse", "--path-format=absolute"], &asks[..]].concat()),
        );
        let found = found.map_err(|error| match error.kind() {
            ErrorKind::Interrupted => error,
            _ => Error::usage(error.to_string(), "install git 2.31 or later"),
        })?;
        let answer = line(&found.stdout);
        let (true, [root, git_dir, common_dir, object_format]) =
            (found.succeeded(), &answer.lines().collect::<Vec<_>>()[..])
        else {
            return Err(not_a_repository(dir, &found.complaint()));
        };
        let git = git.dir(Path::new(root));
        let listing = listing?;
        let config = fields(&listing).map(String::from_utf8_lossy).map(|entry| {
            // A key with no value means true.
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
            (key.to_owned(), value.to_owned())
        });
        Ok(Self {
            root: root.into(),
            common_dir: common_dir.into(),
            git_dir: git_dir.into(),
            object_format: (*object_format).into(),
            config: config.collect(),
            is_stand_in: false,
            lender: None,
            git,
        })
    }

    /// The checkout in which the user has installed the dependencies.
    pub fn installed_in(&self) -> &Self {
        self.lender.as_deref().unwrap_or(self)
    }

    /// The path of `dir` from the root. Empty at the root.
    pub fn folder_of(&self, dir: &Path) -> String {
        let (Ok(root), Ok(dir)) = (self.root.canonicalize(), dir.canonicalize()) else { return String::new() };
        dir.strip_prefix(root).map(|folder| folder.to_string_lossy().into_owned()).unwrap_or_default()
    }

    /// Names the folders that the agent keeps for this repository.
    pub fn key(&self) -> String {
        Self::key_of(&self.root)
    }

    pub fn key_of(root: &Path) -> String {
        let hash = format!("{:x}", Sha256::digest(root.as_os_str().as_encoded_bytes()));
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        format!("{}-{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), &hash[..8])
    }

    /// Sections and names are in lower case, as git lists them.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings().filter(|(name, _)| *name == key).last().map(|(_, value)| value)
    }

    pub(super) fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.config.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.setting(key).is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false))
    }

    pub fn commit_of(&self, revision: &str) -> Result<Option<CommitId>> {
        let found = self.git.text_if_any(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])?;
        Ok(found.map(CommitId::new))
    }

    /// Whether git would take the name in `revision` for a tag, though a branch of that name is elsewhere.
    pub fn is_ambiguous(&self, revision: &str) -> Result<bool> {
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        let Some(tagged) = self.commit_of(&format!("refs/tags/{name}"))? else { return Ok(false) };
        for place in ["refs/heads", "refs/remotes"] {
            if self.commit_of(&format!("{place}/{name}"))?.is_some_and(|tip| tip != tagged) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn merge_base(&self, a: &str, b: &str) -> Result<Option<CommitId>> {
        Ok(self.git.text_if_any(&["merge-base", "--end-of-options", a, b])?.map(CommitId::new))
    }

    pub fn has_remotes(&self) -> bool {
        self.remotes().next().is_some()
    }

    /// Their names, once for each URL.
    pub(super) fn remotes(&self) -> impl Iterator<Item = &str> {
        self.settings().filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"))
    }

    /// Where git looks for hooks. The folder may not exist.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        if self.setting("core.hookspath").is_none() {
            return Ok(self.common_dir.join("hooks"));
        }
        Ok(self.root.join(self.git.clone().plain().text(&["config", "--type=path", "core.hooksPath"])?))
    }

    /// A settings file as it is in a commit. A link to another file there is followed.
    pub fn file_at(&self, revision: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let args = ["cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks"];
        let asked = self.git.process(&args).input(format!("{revision}:{path}\n"));
        let answer = output_of(&args, asked.keeping(2 * limits::SETTINGS.bytes as usize).run(&self.git.cancel)?)?;
        let mut parts = answer.strip_prefix(b"blob ").unwrap_or_default().splitn(2, |byte| *byte == b'\n');
        let Ok(size) = line(parts.next().unwrap_or_default()).parse() else { return Ok(None) };
        limits::SETTINGS.check(path, size)?;
        Ok(parts.next().and_then(|content| content.strip_suffix(b"\n")).map(Into::into))
    }

    pub fn is_dirty(&self) -> Result<bool> {
        self.has_status("--untracked-files=normal")
    }

    pub fn has_changed_tracked_files(&self) -> Result<bool> {
        self.has_status("--untracked-files=no")
    }

    fn has_status(&self, untracked: &str) -> Result<bool> {
        Ok(!self.git.bytes(&["status", "--porcelain", untracked, "--ignore-submodules=dirty"])?.is_empty())
    }

    pub fn tracks(&self, path: &str) -> Result<bool> {
        Ok(self.root.join(path).exists()
            && (self.is_stand_in || !self.git.bytes(&["ls-files", "--", &format!(":(icase){path}")])?.is_empty()))
    }
}

fn not_a_repository(dir: &Path, complaint: &str) -> Error {
    let dir = std::path::absolute(dir).unwrap_or_else(|_| dir.into());
    let dir = dir.display();
    if complaint.contains("dubious ownership") {
        let command = complaint.lines().map(str::trim).find(|line| line.starts_with("git config")).unwrap_or("chown");
        Error::usage(
            format!("the repository at {dir} is owned by another user"),
            format!("if you trust it, run: {command}"),
        )
    } else if complaint.contains("not a git repository") {
        Error::usage(format!("{dir} is not in a git repository"), "run the agent inside one, or name one with -C DIR")
    } else {
        Error::usage(format!("cannot open a git repository at {dir}: {complaint}"), "run the agent in a checkout")
    }
}
