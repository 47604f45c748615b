//! A task's files as a repository of one commit, with no history that could give the solution away.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::task::{File, Source, Task, files_in};
use crate::config::{Env, Home};
use crate::files::temporary_folder;
use crate::git::{Mode, Repo, remove};
use crate::process::Process;
use crate::task::Session;
use crate::types::{Cancel, CommitId, Context, Error, Result};

const INHERITED: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE"];

/// A result must not depend on whose git settings it was measured under.
const SETTINGS: &str = "[core]\nautocrlf = false\nhooksPath = .git/hooks\nexcludesFile = /dev/null\n\
    attributesFile = /dev/null\nfsmonitor = false\n[commit]\ngpgsign = false\n[gc]\nauto = 0\n\
    [user]\nname = agent\nemail = agent@users.noreply.github.com\n";

/// It is removed when dropped.
pub(crate) struct Stage {
    pub repo: PathBuf,
    /// For the checkouts of whatever runs on `repo`.
    pub cache: PathBuf,
    pub(super) commit: CommitId,
    private: Vec<PathBuf>,
    lender: Option<Repo>,
    known_failures: Vec<String>,
    folder: TempDir,
}

impl Task {
    pub fn stage(&self, cancel: &Cancel) -> Result<Stage> {
        let mut stage = Stage::of(&self.source, self.instructions.as_deref(), cancel)?;
        stage.known_failures.clone_from(&self.known_failures);
        stage.lender = self.lender(cancel);
        stage.private.clone_from(&self.private);
        // A repository around the suite has the hidden tests in its history, and so has the one that was mined.
        stage.private.extend(self.private.first().and_then(|path| history_around(path, cancel)));
        stage.private.extend(stage.lender.iter().flat_map(|repo| [repo.root.clone(), repo.common_dir.clone()]));
        Ok(stage)
    }

    fn lender(&self, cancel: &Cancel) -> Option<Repo> {
        let mined = self.mined.as_ref()?;
        let repo = Repo::discover(mined.checkout.as_ref()?, cancel).ok()?;
        // A name such as HEAD would let a stranger's suite borrow from any checkout.
        if repo.commit_of(&mined.commit).ok()?? == mined.commit { Some(repo) } else { None }
    }
}

impl Stage {
    fn of(source: &Source, instructions: Option<&[u8]>, cancel: &Cancel) -> Result<Self> {
        let folder = temporary_folder("agent-eval-")?;
        let root = folder.path().canonicalize().context("find the temporary folder")?;
        let repo = root.join("repo");
        let cache = root.join("cache");
        fs::create_dir(&repo).context("create the task's repository")?;
        let tree = match source {
            Source::Folder(task) => {
                init(&repo, "sha1", cancel)?;
                add_files(task, instructions, &repo, cancel)?
            }
            Source::Commit { repository, commit } => copy_tree(repository, commit, &repo, cancel)?,
            Source::Remote { url, commit } => {
                let clone = tempfile::tempdir_in(&root).context("create a temporary folder")?;
                git(clone.path(), &["init", "--bare", "--template="], cancel)?;
                git(clone.path(), &["fetch", "--depth=1", "--no-tags", "--", url, commit], cancel)
                    .map_err(|error| error.with_hint("--repos names a folder of local clones"))?;
                copy_tree(clone.path(), commit, &repo, cancel)?
            }
        };
        let commit = start_from(&tree, &repo, cancel)?;
        Ok(Self { repo, cache, commit, private: Vec::new(), lender: None, known_failures: Vec::new(), folder })
    }

    /// The same files, with nothing that a run has left.
    pub(super) fn afresh(&self, cancel: &Cancel) -> Result<Self> {
        let source = Source::Commit { repository: self.repo.clone(), commit: self.commit.to_string() };
        let mut stage = Self::of(&source, None, cancel)?;
        stage.private.clone_from(&self.private);
        stage.lender.clone_from(&self.lender);
        Ok(stage)
    }

    /// Takes the files of the task in `folder`, and keeps what was installed and compiled. The repository still has
    /// the earlier files, so no model may work here.
    pub(super) fn move_on_to(&mut self, folder: &Path, cancel: &Cancel) -> Result<()> {
        git(&self.repo, &["rm", "-r", "--quiet", "--force", "--ignore-unmatch", "."], cancel)?;
        self.commit = start_from(&add_files(folder, None, &self.repo, cancel)?, &self.repo, cancel)?;
        Ok(())
    }

    /// A session here, whose commands cannot read the suite.
    pub fn session(&self, env: &Env, cancel: &Cancel) -> Session {
        let mut session = Session::new(self.repo.clone(), env.clone());
        // What the agent learns from must not include the tasks that it is measured on.
        session.env.fill(
            "the evaluation",
            [("AGENT_REFLECTIONS".into(), self.cache.join("reflections").display().to_string())],
        );
        session.cache = Some(self.cache.clone());
        session.hidden = self.private.clone();
        session.lender.clone_from(&self.lender);
        session.known_failures.clone_from(&self.known_failures);
        session.cancel = cancel.clone();
        session
    }

    /// Also removes the objects that sessions here have stored in the agent's home.
    pub fn clean_up(self, env: &Env) -> Result<()> {
        remove(&Home::locate(env)?.objects().join(Repo::key_of(&self.repo))).context("remove a task's objects")
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // Builds leave read-only folders, at which `TempDir` gives up.
        let _ = remove(self.folder.path());
    }
}

/// Adds the files of the task in `folder`, and returns their tree.
fn add_files(folder: &Path, instructions: Option<&[u8]>, repo: &Path, cancel: &Cancel) -> Result<String> {
    let mut files = files_in(&folder.join("repo"))?;
    if let Some(text) = instructions {
        files.retain(|file| file.path != "AGENTS.md");
        files.push(File { path: "AGENTS.md".into(), mode: Mode::File, bytes: text.into() });
    }
    files.iter().try_for_each(|file| file.write_in(repo))?;
    git(repo, &["add", "--all", "--force"], cancel)?;
    git(repo, &["write-tree"], cancel)
}

fn start_from(tree: &str, repo: &Path, cancel: &Cancel) -> Result<CommitId> {
    let commit = CommitId::new(git(repo, &["commit-tree", "-m", "Start", tree], cancel)?);
    git(repo, &["reset", "--hard", &commit], cancel)?;
    Ok(commit)
}

fn history_around(path: &Path, cancel: &Cancel) -> Option<PathBuf> {
    let folder = path.ancestors().find(|folder| folder.is_dir())?;
    git(folder, &["rev-parse", "--path-format=absolute", "--git-common-dir"], cancel).ok().map(Into::into)
}

fn init(repo: &Path, object_format: &str, cancel: &Cancel) -> Result<()> {
    git(repo, &["init", "--initial-branch=main", "--template=", &format!("--object-format={object_format}")], cancel)?;
    let file = repo.join(".git/config");
    fs::read_to_string(&file)
        .and_then(|own| fs::write(&file, own + SETTINGS))
        .context("configure the task's repository")
}

/// Makes `to` a repository with the objects of one tree and no others.
fn copy_tree(from: &Path, commit: &str, to: &Path, cancel: &Cancel) -> Result<String> {
    let tree = git(from, &["rev-parse", "--verify", "--end-of-options", &format!("{commit}^{{tree}}")], cancel)
        .map_err(|error| {
            cancel.check().err().unwrap_or_else(|| {
                Error::usage(
                    format!("cannot find the commit {commit} in {}: {error}", from.display()),
                    "run `git fetch` there",
                )
            })
        })?;
    init(to, if tree.len() == 64 { "sha256" } else { "sha1" }, cancel)?;
    let pack = feed(from, &["pack-objects", "--revs", "--stdout", "--quiet"], format!("{tree}\n").into(), cancel)?;
    feed(to, &["index-pack", "--stdin"], pack, cancel)?;
    Ok(tree)
}

pub(super) fn git(dir: &Path, args: &[&str], cancel: &Cancel) -> Result<String> {
    feed(dir, args, Vec::new(), cancel).map(|bytes| String::from_utf8_lossy(&bytes).trim_end().into())
}

fn feed(dir: &Path, args: &[&str], input: Vec<u8>, cancel: &Cancel) -> Result<Vec<u8>> {
    let process = Process::new("git").args(args).dir(dir).without_envs(&INHERITED);
    let finished =
        process.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_LFS_SKIP_SMUDGE", "1")]).input(input).run(cancel)?;
    if finished.succeeded() {
        return Ok(finished.stdout);
    }
    Err(Error::outside(format!("git {} failed: {}", args.first().unwrap_or(&""), finished.complaint())))
}
