//! Learns what the repository's secret files hold, so that it is hidden wherever it turns up.

use std::path::Path;

use crate::ecosystem::package_names;
use crate::files::read_within;
use crate::git::{Beside, Listed, Mode, Store, TreeListing};
use crate::types::limits::SECRET_FILE;
use crate::types::secret_files::is_secret_file;
use crate::types::secrets::remember_file;
use crate::types::text::from_saved;
use crate::types::threads::both;
use crate::types::{CommitId, Result};

/// How far an ignored folder is looked into. What lies deeper reaches no command either.
const IGNORED_DEPTH: usize = 2;

/// Those of `base` and of the user's checkout. Gives what it has had to find out about that. In the folder of all
/// `checkouts`, one run leaves that for the next.
pub(crate) fn remember_secret_files(store: &Store, base: &CommitId, checkouts: Option<&Path>) -> Result<Beside> {
    let root = &store.repo.root;
    let tree = store.tree_of(base)?;
    let cache = checkouts.map(|checkouts| checkouts.join(store.repo.key()));
    let listing = cache.as_ref().map_or_else(|| store.listing(&tree), |cache| store.cached_listing(&tree, cache))?;
    let (beside, tracked) = both(|| store.beside(&tree, cache.as_deref()), || remember_tracked(store, &listing));
    tracked?;
    let beside = beside?;
    beside.untracked.iter().filter(|path| is_secret_file(path)).for_each(|path| remember_on_disk(&root.join(path)));
    for path in &beside.ignored {
        remember_below(&root.join(path), IGNORED_DEPTH);
    }
    Ok(beside)
}

fn remember_tracked(store: &Store, listing: &TreeListing) -> Result<()> {
    for Listed { path, id, .. } in listing.iter().filter(|it| it.mode != Mode::Submodule && is_secret_file(it.path)) {
        if store.blob_size(id).is_none_or(|size| size as u64 <= SECRET_FILE.bytes) {
            remember(path, &store.blob(id)?);
        }
        // It may have been filled in since, or a filter may decrypt it.
        remember_on_disk(&store.repo.root.join(path));
    }
    Ok(())
}

fn remember_below(path: &Path, depth: usize) {
    if is_secret_file(path) {
        remember_on_disk(path);
    }
    let holds_packages = || package_names(|names| names.installed_packages).any(|name| path.ends_with(name));
    if depth == 0 || holds_packages() {
        return;
    }
    for entry in path.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remember_below(&entry.path(), depth - 1);
        } else if is_secret_file(entry.file_name()) {
            remember_on_disk(&entry.path());
        }
    }
}

/// One that cannot be read gives nothing away.
pub(super) fn remember_on_disk(file: &Path) {
    if file.is_file()
        && let Ok(Ok(bytes)) = read_within(file, SECRET_FILE)
    {
        remember(&file.to_string_lossy(), &bytes);
    }
}

fn remember(name: &str, bytes: &[u8]) {
    let text = from_saved(bytes);
    // A key store's bytes are no text that anyone could quote.
    if !text.contains('\0') {
        remember_file(name, &text);
    }
}
