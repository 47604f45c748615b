//! A task, and the folder of them that makes a suite.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};

use crate::files::read_within;
use crate::git::Mode;
use crate::types::limits;
use crate::types::text::from_saved;
use crate::types::{CommitId, Context, Error, Result};

/// The folder of source files whose inline tests are hidden.
pub(super) const INLINE: &str = "hidden-inline";
const LAYOUT: &str = "a task is a folder with task.md, task.toml (test = \"CMD\") and repo/";

#[derive(Debug, Clone)]
pub(crate) struct Task {
    pub id: String,
    pub text: String,
    /// Empty for a task that is graded elsewhere.
    pub test: String,
    pub setup: Option<String>,
    /// The files that are removed before grading.
    pub(super) remove: Vec<String>,
    /// The seconds that grading may take.
    pub(super) timeout: Option<u64>,
    /// The tests that may stay red.
    pub(super) known_failures: Vec<String>,
    pub mined: Option<Provenance>,
    /// Takes the place of its `AGENTS.md`.
    pub instructions: Option<Vec<u8>>,
    pub(super) source: Source,
    /// The container image that has its environment.
    pub(super) image: Option<String>,
    /// What would give the answer away.
    pub(super) private: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub(super) enum Source {
    Folder(PathBuf),
    Commit { repository: PathBuf, commit: String },
    Remote { url: String, commit: String },
}

/// `task.toml`. Other keys are the suite's own notes.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub test: String,
    pub setup: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remove: Vec<String>,
    pub timeout: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known_failures: Vec<String>,
    #[serde(default, deserialize_with = "unless_a_note")]
    pub mined: Option<Provenance>,
}

/// Where a mined task comes from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub commit: CommitId,
    /// The issues and pull requests that it names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub numbers: Vec<u64>,
    /// The checkout whose installed dependencies it borrows, while that has `commit`.
    pub checkout: Option<PathBuf>,
    /// Why it may be unfair.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
}

/// A suite may have a note of its own under that key.
fn unless_a_note<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Provenance>, D::Error> {
    Ok(toml::Value::deserialize(value)?.try_into().ok())
}

pub(crate) struct File {
    pub path: String,
    pub mode: Mode,
    pub bytes: Vec<u8>,
}

/// The tasks of a suite, in the order of their ids. A task's own folder is a suite of one.
pub(crate) fn load(suite: &Path) -> Result<Vec<Task>> {
    let unreadable = |error| {
        let cause = format!("cannot read the suite {}: {error}", suite.display());
        Error::usage(cause, "name a folder of tasks, or make one with `agent eval mine --out DIR`")
    };
    let root = suite.canonicalize().map_err(unreadable)?;
    if root.join("task.toml").exists() {
        return Ok(vec![Task::read(&root, &root)?]);
    }
    let entries = fs::read_dir(&root).map_err(unreadable)?.flatten();
    let mut folders: Vec<_> = entries
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .map(|entry| entry.path())
        .filter(|folder| ["task.md", "task.toml", "repo"].iter().any(|part| folder.join(part).exists()))
        .collect();
    if folders.is_empty() {
        return Err(Error::usage(format!("{} holds no tasks", suite.display()), LAYOUT));
    }
    folders.sort();
    folders.iter().map(|folder| Task::read(folder, &root)).collect()
}

impl Task {
    /// A task with no hidden tests, whose files are those of a commit.
    pub fn at_commit(
        id: impl Into<String>,
        text: impl Into<String>,
        test: impl Into<String>,
        setup: Option<String>,
        repository: &Path,
        commit: &str,
    ) -> Self {
        let source = Source::Commit { repository: repository.into(), commit: commit.into() };
        Self { test: test.into(), setup, private: vec![repository.into()], ..Self::new(id.into(), text.into(), source) }
    }

    /// One that is graded elsewhere.
    pub(super) fn new(id: String, text: String, source: Source) -> Self {
        Self {
            id,
            text,
            test: String::new(),
            setup: None,
            remove: Vec::new(),
            timeout: None,
            known_failures: Vec::new(),
            mined: None,
            instructions: None,
            source,
            image: None,
            private: Vec::new(),
        }
    }

    pub(super) fn read(folder: &Path, suite: &Path) -> Result<Self> {
        let wrong = |name: &str, what: &str| Error::usage(format!("{}: {what}", folder.join(name).display()), LAYOUT);
        let read = |name: &str| match read_within(&folder.join(name), limits::TASK)? {
            Ok(bytes) => Ok(from_saved(&bytes).replace("\r\n", "\n")),
            Err(error) => Err(wrong(name, &error.to_string())),
        };
        let text = read("task.md")?.trim().to_owned();
        let Manifest { test, setup, remove, timeout, known_failures, mined } =
            toml::from_str(&read("task.toml")?).map_err(|error| wrong("task.toml", error.message()))?;
        if text.is_empty() {
            return Err(wrong("task.md", "it is empty"));
        }
        if test.trim().is_empty() {
            return Err(wrong("task.toml", "`test` is empty"));
        }
        if !folder.join("repo").is_dir() {
            return Err(wrong("repo", "there is no such folder"));
        }
        // Each of these may be a link that leads out of the suite.
        let mut private = vec![suite.into(), folder.into()];
        private.extend(["hidden", INLINE, "solution.patch"].map(|name| folder.join(name)));
        let id = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let source = Source::Folder(folder.into());
        Ok(Self { test, setup, remove, timeout, known_failures, mined, private, ..Self::new(id, text, source) })
    }

    pub(super) fn is_graded(&self) -> bool {
        !self.test.is_empty()
    }

    pub(super) fn hidden(&self) -> Result<Vec<File>> {
        self.part("hidden").map_or(Ok(Vec::new()), |folder| files_in(&folder))
    }

    pub(super) fn inline(&self) -> Result<Vec<File>> {
        self.part(INLINE).map_or(Ok(Vec::new()), |folder| files_in(&folder))
    }

    /// The command for the agent's own run. `None` where the task's names a file that only the grader has.
    pub(super) fn visible_test(&self) -> Result<Option<String>> {
        let is_named = |path: &str| {
            let module = path.trim_end_matches(".py").replace('/', ".");
            let mut words = self.test.split([' ', ':', '"', '\'']).map(|word| word.trim_start_matches("./"));
            words.any(|word| word == path || (path.ends_with(".py") && word == module))
        };
        let is_unseen = |file: &File| is_named(&file.path) && self.part(&format!("repo/{}", file.path)).is_none();
        Ok(if self.is_graded() && !self.hidden()?.iter().any(is_unseen) { Some(self.test.clone()) } else { None })
    }

    pub fn solution(&self) -> Result<Option<Vec<u8>>> {
        self.part("solution.patch")
            .map(|file| read_within(&file, limits::DIFF)?.context(format!("read {}", file.display())))
            .transpose()
    }

    /// Differs between two tasks whose results cannot be compared.
    pub(super) fn digest(&self) -> Result<String> {
        let mut hash = Sha256::new();
        let mut add = |bytes: &[u8]| hash.update(Sha256::digest(bytes));
        [&self.text, &self.test]
            .into_iter()
            .chain(&self.setup)
            .chain(&self.image)
            .chain(&self.remove)
            .chain(&self.known_failures)
            .for_each(|text| add(text.as_bytes()));
        match &self.source {
            Source::Commit { commit, .. } | Source::Remote { commit, .. } => add(commit.as_bytes()),
            Source::Folder(folder) => {
                for file in files_in(&folder.join("repo"))?.iter().chain(&self.hidden()?).chain(&self.inline()?) {
                    add(file.path.as_bytes());
                    add(&file.bytes);
                }
            }
        }
        Ok(format!("{:.16x}", hash.finalize()))
    }

    fn part(&self, name: &str) -> Option<PathBuf> {
        let Source::Folder(folder) = &self.source else { return None };
        Some(folder.join(name)).filter(|path| path.exists())
    }
}

/// The files below `folder`, without git's own and without the caches that running the tests there leaves.
pub(super) fn files_in(folder: &Path) -> Result<Vec<File>> {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| {
            entry.file_name() != ".git"
                && entry.file_name() != "__pycache__"
                && !entry.path().join("CACHEDIR.TAG").exists()
        })
        .build();
    let mut files = Vec::new();
    for entry in walk.skip(1) {
        let whole = entry.context(format!("read {}", folder.display()))?.into_path();
        let read = || -> std::io::Result<_> {
            let found = whole.symlink_metadata()?;
            let mode = if found.permissions().mode() & 0o100 == 0 { Mode::File } else { Mode::Executable };
            Ok(if found.is_symlink() {
                Some((Mode::Symlink, whole.read_link()?.into_os_string().into_encoded_bytes()))
            } else if found.is_file() {
                Some((mode, fs::read(&whole)?))
            } else {
                None
            })
        };
        let path = whole.strip_prefix(folder).unwrap_or(&whole).to_string_lossy().into_owned();
        files.extend(read().context(format!("read {}", whole.display()))?.map(|(mode, bytes)| File {
            path,
            mode,
            bytes,
        }));
    }
    Ok(files)
}

impl File {
    pub fn write_in(&self, folder: &Path) -> Result<()> {
        let path = folder.join(&self.path);
        let is_plain = self.path.split('/').all(|name| !["", ".", "..", ".git"].contains(&&*name.to_lowercase()));
        if !is_plain || path.ancestors().take_while(|part| *part != folder).any(Path::is_symlink) {
            return Err(Error::outside(format!("the path {:?} leads out of the task's files", self.path)));
        }
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            if self.mode == Mode::Symlink {
                return std::os::unix::fs::symlink(&*String::from_utf8_lossy(&self.bytes), &path);
            }
            fs::write(&path, &self.bytes)?;
            fs::set_permissions(
                &path,
                fs::Permissions::from_mode(if self.mode == Mode::Executable { 0o755 } else { 0o644 }),
            )
        };
        write().context(format!("write {}", path.display()))
    }
}
