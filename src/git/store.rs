use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::program::{Git, fields};
use super::{Change, Entry, Mode, Repo, StoreLock, TreeListing, tree_diff};
use crate::types::text::{headline, shell_word};
use crate::types::threads::lock;
use crate::types::{CommitId, Error, Result, TreeId, limits};

/// Settings that describe the user's checkout and index, and would be wrong for ours.
const FULL_CHECKOUT: [&str; 9] = [
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.checkStat=default",
    "core.trustCtime=true",
    "core.safecrlf=false",
    "checkout.workers=0",
];

/// The objects of work in progress. Git runs here with the user's own configuration, so filters and line ends behave
/// as they do for `git add`, but it writes objects to a private folder and never writes the user's index.
pub(crate) struct Store {
    pub repo: Repo,
    pub objects: PathBuf,
    pub(super) git: Git,
    /// `None` where libgit2 cannot read the repository's objects.
    reader: Option<Mutex<git2::Repository>>,
    pub(super) listings: Mutex<Listings>,
    /// The last two trees that were compared, as the gate, the proof and the outcome all do.
    compared: Mutex<([TreeId; 2], Vec<Change>)>,
    _in_use: StoreLock,
}

pub(super) type Listings = Vec<(TreeId, Arc<TreeListing>)>;

impl Store {
    pub fn open(repo: Repo, all_objects: &Path) -> Result<Self> {
        let in_use = StoreLock::shared(all_objects);
        let objects = all_objects.join(repo.key());
        let theirs = repo.common_dir.join("objects");
        let alternates = objects.join("info/alternates");
        if std::fs::read(&alternates).ok().as_deref() != Some(theirs.as_os_str().as_encoded_bytes()) {
            let create = || {
                std::fs::create_dir_all(objects.join("info"))?;
                std::fs::create_dir_all(objects.join("pack"))?;
                let file = tempfile::NamedTempFile::new_in(&objects)?;
                std::fs::write(&file, theirs.as_os_str().as_encoded_bytes())?;
                file.persist(&alternates).map_err(std::io::Error::from)
            };
            create().map_err(|error| {
                Error::usage(
                    format!("cannot write to {}: {error}", objects.display()),
                    "set AGENT_HOME to a folder of yours",
                )
            })?;
        }
        let git =
            repo.git.clone().env("GIT_DIR", &repo.git_dir).env("GIT_OBJECT_DIRECTORY", &objects).config(FULL_CHECKOUT);
        let git = git.config(filters_at_home(&repo));
        let reader = if repo.object_format == "sha1" { reader(&objects).map(Mutex::new) } else { None };
        Ok(Self { repo, objects, git, reader, listings: Mutex::default(), compared: Mutex::default(), _in_use: in_use })
    }

    /// The folders that git in a private checkout reads objects from.
    pub fn object_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.objects.clone()];
        let mut next = 0;
        while let Some(folder) = folders.get(next).cloned() {
            let alternates = std::fs::read_to_string(folder.join("info/alternates")).unwrap_or_default();
            for other in alternates.lines().filter_map(|line| folder.join(line).canonicalize().ok()) {
                if !folders.contains(&other) {
                    folders.push(other);
                }
            }
            next += 1;
        }
        folders
    }

    /// For reading and writing trees, which is quick, and which keeping a run's work needs after an interrupt too.
    pub(super) fn git_for_trees(&self) -> Git {
        self.git.past_interrupts()
    }

    /// Asks libgit2. `None` means that it could not tell, as for an object that a partial clone has yet to fetch.
    pub(super) fn in_process<T>(&self, ask: impl FnOnce(&git2::Repository) -> Result<T, git2::Error>) -> Option<T> {
        ask(&*self.reader.as_ref()?.lock().ok()?).ok()
    }

    pub fn tree_of(&self, commit: &CommitId) -> Result<TreeId> {
        match self.in_process(|repo| Ok(repo.find_commit(commit.parse()?)?.tree_id().to_string())) {
            Some(tree) => Ok(TreeId::new(tree)),
            None => self.git.text(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).map(TreeId::new),
        }
    }

    pub fn blob(&self, id: &str) -> Result<Vec<u8>> {
        match self.in_process(|repo| Ok(repo.find_blob(id.parse()?)?.content().to_vec())) {
            Some(bytes) => Ok(bytes),
            None => self.git.bytes(&["cat-file", "blob", id]),
        }
    }

    /// `None` where it cannot be told without the git program.
    pub fn blob_size(&self, id: &str) -> Option<usize> {
        self.in_process(|repo| Ok(repo.odb()?.read_header(id.parse()?)?.0))
    }

    pub fn entry(&self, tree: &TreeId, path: &str) -> Result<Option<Entry>> {
        let found = self.in_process(|repo| match repo.find_tree(tree.parse()?)?.get_path(Path::new(path)) {
            Ok(entry) => Ok(Entry::parse(&format!("{:o}", entry.filemode()), &entry.id().to_string())),
            Err(error) if error.class() == git2::ErrorClass::Tree => Ok(None),
            Err(error) => Err(error),
        });
        match found {
            Some(entry) => Ok(entry),
            None => Ok(self.list(&[tree, "--", &format!(":(literal){path}")])?.iter().last().map(|file| file.entry())),
        }
    }

    /// The content of a file in a tree. Links within the tree are followed.
    pub fn read(&self, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>> {
        let entry = self.entry_behind_links(tree, path)?;
        entry
            .filter(|entry| matches!(entry.mode, Mode::File | Mode::Executable))
            .map(|entry| self.blob(&entry.id))
            .transpose()
    }

    /// [`Self::read`], for a file that says how to work, and so has no reason to be large.
    pub fn read_settings(&self, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>> {
        let size = self.entry_behind_links(tree, path)?.and_then(|entry| self.blob_size(&entry.id));
        limits::SETTINGS.check(path, size.unwrap_or(0) as u64)?;
        self.read(tree, path)
    }

    fn entry_behind_links(&self, tree: &TreeId, path: &str) -> Result<Option<Entry>> {
        match self.entry(tree, path)? {
            Some(Entry { mode: Mode::Symlink, .. }) => {
                self.resolve(tree, Path::new(path))?.map_or(Ok(None), |target| self.entry(tree, &target))
            }
            entry => Ok(entry),
        }
    }

    pub(super) fn list(&self, args: &[&str]) -> Result<TreeListing> {
        Ok(TreeListing::parse(&self.git_for_trees().bytes(&[&["ls-tree", "-z", "--full-tree"], args].concat())?))
    }

    pub fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let mut compared = lock(&self.compared);
        let trees = [from.clone(), to.clone()];
        if compared.0 != trees {
            *compared = (trees, self.compare(from, to)?);
        }
        Ok(compared.1.clone())
    }

    fn compare(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Change>> {
        if let Some(changes) = self.in_process(|repo| tree_diff::between(repo, from.parse()?, to.parse()?)) {
            return Ok(changes);
        }
        let listing = self.git_for_trees().bytes(&[
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            from,
            to,
        ])?;
        let fields: Vec<_> = fields(&listing).map(String::from_utf8_lossy).collect();
        let changes = fields.as_chunks().0.iter().map(|[about, path]| {
            let words: Vec<_> = about.trim_start_matches(':').split(' ').collect();
            let side = |index: usize| Entry::parse(words.get(index)?, words.get(index + 2)?);
            Change { path: path.to_string(), before: side(0), after: side(1) }
        });
        Ok(changes.collect())
    }

    /// A patch that `git apply` takes.
    pub fn patch(&self, from: &TreeId, to: &TreeId) -> Result<Vec<u8>> {
        self.git.bytes(&["diff-tree", "-r", "-p", "--binary", "--no-ext-diff", "--no-textconv", from, to])
    }

    /// Fails with advice if the objects of a run's work are gone.
    pub fn require(&self, tree: &TreeId) -> Result<()> {
        self.git.bytes(&["cat-file", "-e", tree]).map(drop).map_err(|error| {
            Error::usage(
                format!("the run's work is no longer stored ({})", headline(&error.to_string(), 200)),
                "start a new run",
            )
        })
    }
}

/// Filters run outside the sandbox. In the user's own checkout, a script or module that one names is the user's and
/// not the model's.
fn filters_at_home(repo: &Repo) -> Vec<String> {
    let root = shell_word(&repo.root.to_string_lossy()).replace('%', "%%");
    let filters = repo.settings().filter(|(key, command)| {
        let is_command = key.rsplit('.').next().is_some_and(|name| ["clean", "smudge", "process"].contains(&name));
        key.starts_with("filter.") && is_command && !command.is_empty() && !command.starts_with("git-lfs ")
    });
    filters.map(|(key, command)| format!("{key}=cd {root} || exit; export GIT_WORK_TREE={root}; {command}")).collect()
}

/// A repository of objects alone, which opens whatever the format of the refs and the index.
pub(super) fn reader(objects: &Path) -> Option<git2::Repository> {
    let database = git2::Odb::new().ok()?;
    database.add_disk_alternate(objects.to_str()?).ok()?;
    git2::Repository::from_odb(database).ok()
}
