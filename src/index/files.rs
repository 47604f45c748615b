//! Which files are indexed, and what each is for.

use std::sync::Arc;

use super::terms;
use crate::git::{Listed, Mode, Repo, Store, TreeListing};
use crate::types::Result;
use crate::types::secret_files::is_secret_file;
use crate::types::text::from_saved;

const MOST_BYTES: usize = 1 << 20;
/// Longer on average, and the file was minified or holds data.
const MEAN_LINE_BYTES: usize = 500;

#[derive(Clone)]
pub(crate) struct File(Source);

#[derive(Clone)]
enum Source {
    /// By its number, since a large tree has no room for a copy of each path.
    Tree(Arc<TreeListing>, usize),
    Checkout(Box<UsersFile>),
}

#[derive(Clone)]
struct UsersFile {
    path: String,
    blob: String,
    /// Whether only the user's working tree has this content.
    is_on_disk: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Source,
    Test,
    Documentation,
    Vendored,
}

impl File {
    /// Those of the `files` in `listing` that are worth indexing.
    pub fn among<'a>(listing: &Arc<TreeListing>, files: impl Iterator<Item = Listed<'a>>) -> Vec<Self> {
        let wanted = files.filter(|file| matches!(file.mode, Mode::File | Mode::Executable) && is_wanted(file.path));
        wanted.map(|file| Self(Source::Tree(Arc::clone(listing), file.number))).collect()
    }

    pub fn path(&self) -> &str {
        match &self.0 {
            Source::Tree(listing, number) => &listing.paths[*number],
            Source::Checkout(file) => &file.path,
        }
    }

    pub fn blob(&self) -> &str {
        match &self.0 {
            Source::Tree(listing, number) => listing.at(*number).id,
            Source::Checkout(file) => &file.blob,
        }
    }

    /// The same blob is read differently under another extension.
    pub(super) fn key(&self) -> u64 {
        let extension = self.path().rsplit(['.', '/']).next().unwrap_or_default();
        terms::hash(self.blob().bytes().chain(extension.bytes()))
    }

    pub(super) fn purpose(&self) -> Purpose {
        let (folders, name) = self.path().rsplit_once('/').unwrap_or(("", self.path()));
        let is_under = |names: &[&str]| folders.split('/').any(|folder| names.contains(&folder));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "txt"));
        // A folder `test` inside a package may be that package's own test framework.
        let has_test_folder = is_under(&["tests", "__tests__", "spec", "specs", "testdata", "fixtures", "e2e"])
            || self.path().starts_with("test/")
            || self.path().contains("src/test/")
            || folders.split('/').any(|folder| folder.ends_with("_tests") || folder.ends_with(".Tests"));
        let has_test_name = stem.starts_with("test_")
            || ["tests", "conftest"].contains(&stem)
            || ["_test", ".test", "_spec", ".spec", "Test", "Tests"].iter().any(|end| stem.ends_with(end));
        if is_under(&["vendor", "vendored", "_vendor", "third_party", "thirdparty", "node_modules", "dist"]) {
            Purpose::Vendored
        } else if has_test_folder || has_test_name {
            Purpose::Test
        } else if is_under(&["doc", "docs", "example", "examples", "benchmarks", "benches"])
            || ["md", "mdx", "rst", "txt", "adoc"].contains(&extension)
        {
            Purpose::Documentation
        } else {
            Purpose::Source
        }
    }

    pub(super) fn in_working_tree(repo: &Repo) -> Result<Vec<Self>> {
        let files = repo.working_files()?.into_iter().filter(|file| is_wanted(&file.path)).filter_map(|file| {
            let is_on_disk = file.blob.is_none();
            let blob = file.blob.or_else(|| Some(repo.read_working_file(&file.path, MOST_BYTES)?.0))?;
            Some(Self(Source::Checkout(Box::new(UsersFile { path: file.path, blob, is_on_disk }))))
        });
        Ok(files.collect())
    }

    /// Empty for a binary, generated or huge file. `None` if it has changed on disk since it was listed.
    pub(super) fn text(&self, store: &Store) -> Result<Option<String>> {
        let bytes = if matches!(&self.0, Source::Checkout(file) if file.is_on_disk) {
            let now = store.repo.read_working_file(self.path(), MOST_BYTES);
            now.filter(|(blob, _)| *blob == self.blob()).map(|(_, bytes)| bytes)
        } else if store.blob_size(self.blob()).is_some_and(|size| size > MOST_BYTES) {
            Some(Vec::new())
        } else {
            Some(store.blob(self.blob())?)
        };
        Ok(bytes.map(|bytes| Some(from_saved(&bytes)).filter(|text| is_written_by_hand(text)).unwrap_or_default()))
    }
}

fn is_wanted(path: &str) -> bool {
    const NOT_SOURCE: [&str; 28] = [
        "png", "jpg", "jpeg", "gif", "webp", "ico", "svg", "pdf", "woff", "woff2", "ttf", "eot", "zip", "gz", "jar",
        "so", "wasm", "pyc", "mo", "po", "pot", "map", "lock", "sum", "snap", "csv", "tsv", "pem",
    ];
    const GENERATED: [&str; 6] = [".min.js", ".min.css", "-lock.json", "-lock.yaml", ".pb.go", "_pb2.py"];
    !path.rsplit_once('.').is_some_and(|(_, extension)| NOT_SOURCE.contains(&extension))
        && !GENERATED.iter().any(|end| path.ends_with(end))
        && !is_secret_file(path)
}

fn is_written_by_hand(text: &str) -> bool {
    let is_marked = |line: &str| line.contains("@generated") || line.contains("DO NOT EDIT");
    text.len() <= MOST_BYTES
        && !text.contains('\0')
        && !text.lines().take(5).any(is_marked)
        && text.len() <= MEAN_LINE_BYTES * (text.lines().count() + 4)
}
