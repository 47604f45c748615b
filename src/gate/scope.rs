//! Which paths the model may name.

use std::path::{Component, Path, PathBuf};

const MOST_LINKS: usize = 40;

/// A place within bounds, with every link followed.
#[derive(Debug)]
pub(crate) struct Target {
    /// From the root of the checkout, or from `$TMPDIR`.
    pub name: String,
    pub file: PathBuf,
    pub is_scratch: bool,
}

pub(super) fn locate(root: &Path, scratch: &Path, path: &str) -> Result<Target, String> {
    if path.contains('\0') {
        return Err("A path cannot hold a NUL character.".into());
    }
    let in_scratch = ["$TMPDIR", "${TMPDIR}"].iter().find_map(|name| Path::new(path).strip_prefix(name).ok());
    let wanted = in_scratch.map_or_else(|| root.join(path), |rest| scratch.join(rest));
    let file = resolve(&wanted).ok_or_else(|| format!("{path} is a loop of symbolic links."))?;
    if let Ok(name) = file.strip_prefix(scratch) {
        return Ok(Target { name: format!("$TMPDIR/{}", name.display()), file, is_scratch: true });
    }
    let inside = if path.starts_with("~/") { None } else { file.strip_prefix(root).ok() };
    let Some(name) = inside else {
        return Err(format!(
            "{path} is outside the repository. Give a path from its root; scratch files go in $TMPDIR/."
        ));
    };
    if name.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err(format!("{path} is in .git, which belongs to git."));
    }
    Ok(Target { name: name.to_string_lossy().into_owned(), file, is_scratch: false })
}

/// Like `canonicalize`, for a path that need not exist, and that may be a dangling link.
fn resolve(path: &Path) -> Option<PathBuf> {
    let mut done = PathBuf::new();
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return Some(done) };
        let mut after = parts.as_path().to_owned();
        match part {
            Component::ParentDir => drop(done.pop()),
            Component::CurDir => {}
            part => done.push(part),
        }
        if let Ok(target) = done.read_link() {
            links += 1;
            done.pop();
            after = target.join(after);
        }
        if links > MOST_LINKS {
            return None;
        }
        rest = after;
    }
}
