//! The files that a hook's text names.

use std::path::{Component, Path, PathBuf};

use crate::ecosystem::package_names;
use crate::git::Repo;
use crate::types::text::pattern;

/// From any of the folders that a hook would start from, and the user's own programs.
pub(super) fn named_files(text: &str, hooks: &Path, repo: &Repo) -> Vec<PathBuf> {
    let home = dirs::home_dir().unwrap_or_default();
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let own_programs: Vec<_> = std::env::split_paths(&search_path)
        .filter(|folder| folder.starts_with(&home) && !folder.starts_with(&repo.root) && !is_installed(folder))
        .collect();
    let text = with_tildes(text);
    let mut files = Vec::new();
    for word in pattern!(r"[~\w./+@-]+\*?").find_iter(&text).map(|word| word.as_str()) {
        let is_glob = word.ends_with("/*");
        let word = word.trim_end_matches('*');
        let mut places = match word.strip_prefix("~/") {
            Some(rest) => vec![home.join(rest)],
            // What follows `$(git rev-parse --git-dir)` starts with a slash too.
            None => [&repo.root, &repo.common_dir, hooks].map(|start| start.join(word.trim_start_matches('/'))).into(),
        };
        places.extend(Some(PathBuf::from(word)).filter(|path| path.starts_with(&home) || path.starts_with(&repo.root)));
        if !word.contains('/') {
            places.extend(own_programs.iter().map(|folder| folder.join(word)).filter(|path| is_own_script(path)));
        }
        for place in places.into_iter().filter(|place| !place.components().any(|part| part == Component::ParentDir)) {
            if is_glob && !["/", "~/", "./"].contains(&word) {
                files.extend(place.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
            }
            files.push(place);
        }
    }
    files.retain(|file| file.is_file());
    files
}

/// Whether it belongs to a toolchain or to installed packages, which commands have anyway.
pub(super) fn is_installed(path: &Path) -> bool {
    let folders = || package_names(|names| names.toolchains).chain(package_names(|names| names.installed_packages));
    path.ancestors().any(|above| {
        folders().any(|name| above.ends_with(name))
            || package_names(|names| names.installation_marks).any(|mark| above.join(mark).exists())
    })
}

fn is_own_script(path: &Path) -> bool {
    let mut start = [0; 2];
    let read = std::fs::File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start));
    read.is_ok() && start == *b"#!" && !path.is_symlink()
}

/// Writes `~/` for the ways in which a shell, Python and JavaScript name the home folder.
fn with_tildes(text: &str) -> String {
    let text = pattern!(r#""?\$\{XDG_CONFIG_HOME:-[^}]*\}"?"#).replace_all(text, "~/.config");
    let text = pattern!(r#""?\$(HOME|\{HOME\})"?/"#).replace_all(&text, "~/");
    let joined = pattern!(r#"(home\(\)|homedir\(\)|HOME["']?[\])]?|["']~["']\))\s*[/,+]\s*["']/?"#);
    joined.replace_all(&text, " ~/").into_owned()
}
