use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::program::{Git, fields, line, output_of};
use crate::types::threads::both;
use crate::types::{Cancel, CommitId, Error, ErrorKind, Result, limits};

/// What the reflog says of a branch that the agent has made.
pub(super) const NEW_BRANCH: &str = "agent: new branch";

/// The user's repository. All that is ever written to it is new objects and one new branch.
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

    pub fn current_branch(&self) -> Result<Option<String>> {
        let head = self.git.text_if_any(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(head.and_then(|name| name.strip_prefix("refs/heads/").map(Into::into)))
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

    /// Whether a commit that `tip` has and `earlier` lack was not made by a run.
    pub fn has_peoples_commits(&self, earlier: &[&CommitId], tip: &CommitId) -> Result<bool> {
        let mut others = vec!["rev-list", "-1", "--no-merges", "--invert-grep", "--grep=^Agent-Run: ", tip, "--not"];
        others.extend(earlier.iter().map(|commit| &***commit));
        Ok(!self.git.text(&others)?.is_empty())
    }

    /// The latest commit up to `tip` that put `text` into the file `path`, which has it now.
    pub fn commit_that_added(&self, text: &str, path: &str, tip: &CommitId) -> Result<Option<CommitId>> {
        // No argument can hold a NUL.
        let text = text.split('\0').next().unwrap_or_default();
        let found = self.log(&["-n1", "--format=%H", &format!("-S{text}"), tip, "--", path])?;
        Ok(found.first().map(CommitId::new))
    }

    /// The subjects of the latest commits that people made, up to `tip`.
    pub fn recent_subjects(&self, tip: &CommitId, most: usize) -> Result<Vec<String>> {
        let most = format!("-n{most}");
        let by_people = ["--no-merges", "--invert-grep", "--grep=^Agent-Run: "];
        self.log(&[&by_people[..], &[&most, "--format=%s", tip]].concat())
    }

    /// The id and the subject of each commit on the line from `base` to `tip`, oldest first.
    pub fn commits_since(&self, base: &CommitId, tip: &CommitId) -> Result<Vec<(CommitId, String)>> {
        let lines = self.log(&["--first-parent", "--reverse", "--format=%H %s", &format!("{base}..{tip}")])?;
        let pairs = lines.iter().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(commit, subject)| (CommitId::new(commit), subject.into())).collect())
    }

    fn log(&self, args: &[&str]) -> Result<Vec<String>> {
        let listing = self.git.text(&[&["log", "--no-show-signature", "--encoding=UTF-8"], args, &["--"]].concat())?;
        Ok(listing.lines().map(Into::into).collect())
    }

    /// A revision that names the main line of work, as far as can be told without the network.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let tracked = self.current_branch()?.and_then(|branch| self.setting(&format!("branch.{branch}.remote")));
        for remote in ["origin"].into_iter().chain(tracked).chain(self.remotes()) {
            let head = format!("refs/remotes/{remote}/HEAD");
            if self.head_names_default_branch(remote) && self.commit_of(&head)?.is_some() {
                return Ok(Some(head));
            }
        }
        // The remote's first, since a local branch may have commits that nobody has judged.
        for place in ["refs/remotes/origin", "refs/heads"] {
            for name in self.setting("init.defaultbranch").into_iter().chain(["main", "master", "trunk"]) {
                let revision = format!("{place}/{name}");
                if self.commit_of(&revision)?.is_some() {
                    return Ok(Some(revision));
                }
            }
        }
        Ok(None)
    }

    /// The name of the branch that a full ref stands for, here or on its remote.
    pub fn branch_behind(&self, reference: &str) -> Option<String> {
        let full = self.git.text_if_any(&["rev-parse", "--symbolic-full-name", reference]).ok()??;
        let on_a_remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        full.strip_prefix("refs/heads/").or_else(on_a_remote).map(Into::into)
    }

    pub fn has_remotes(&self) -> bool {
        self.remotes().next().is_some()
    }

    /// Their names, once for each URL.
    pub(super) fn remotes(&self) -> impl Iterator<Item = &str> {
        self.settings().filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"))
    }

    /// In a clone of one branch, or of someone's checkout, the remote's `HEAD` is whichever branch was at hand.
    fn head_names_default_branch(&self, remote: &str) -> bool {
        let fetch = format!("remote.{remote}.fetch");
        let has_all_branches = self.settings().any(|(name, refspec)| name == fetch && refspec.contains("/heads/*"));
        let url = self.setting(&format!("remote.{remote}.url")).unwrap_or_default();
        has_all_branches && !self.root.join(url.trim_start_matches("file://")).join(".git").exists()
    }

    /// The upstream of `branch`, if that is a branch of another name and so the one that it was started from.
    pub fn parent_branch(&self, branch: &str) -> Option<String> {
        let upstream = self.setting(&format!("branch.{branch}.merge"))?;
        if upstream.strip_prefix("refs/heads/")? == branch { None } else { Some(format!("{branch}@{{upstream}}")) }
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

    pub fn is_valid_branch_name(name: &str) -> bool {
        git2::Branch::name_is_valid(name).unwrap_or(false)
    }

    /// Every local branch, with its commit.
    pub fn branches(&self) -> Result<Vec<(String, CommitId)>> {
        self.git.text(&["for-each-ref", "--format=%(objectname)\t%(refname)", "refs/heads"]).map(|text| heads(&text))
    }

    /// Moves a branch on from `from`, unless someone has moved it or has it checked out. Says whether it is at `to`.
    pub fn advance_branch(&self, name: &str, from: &CommitId, to: &CommitId) -> Result<bool> {
        let branch = format!("refs/heads/{name}");
        if self.git.text(&["for-each-ref", "--format=%(worktreepath)", &branch])?.is_empty() {
            self.git.attempt(&["update-ref", "-m", "agent: follow-up", &branch, to, from])?;
        }
        Ok(self.commit_of(&branch)?.as_deref() == Some(to))
    }

    /// Fails if the branch exists, however briefly it has: an existing branch is never moved.
    pub fn create_branch(&self, name: &str, commit: &CommitId) -> Result<()> {
        self.git.bytes(&["update-ref", "-m", NEW_BRANCH, &format!("refs/heads/{name}"), commit, ""]).map(drop)
    }
}

/// Branch names and commits, from lines of `COMMIT\trefs/heads/NAME`.
pub(super) fn heads(listing: &str) -> Vec<(String, CommitId)> {
    let pairs = listing.lines().filter_map(|line| line.split_once("\trefs/heads/"));
    pairs.map(|(commit, name)| (name.into(), CommitId::new(commit))).collect()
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
