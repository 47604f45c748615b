//! Virtual environments, and what makes them import the checkout's code.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::dropped::Dropped;
use super::requirements::parse_toml;
use crate::ecosystem::packages::{Manifest, Startup, StartupFile};
use crate::types::text::pattern;

/// Where packages are added for a project that has no virtual environment in its checkout.
pub(super) const ADDED_PACKAGES: &str = "__pypackages__";
const HOOK: &str = include_str!("sitecustomize.py");
const MODULES: [(&str, &str); 3] = [
    ("agent_hiding.py", include_str!("agent_hiding.py")),
    ("agent_installed.py", include_str!("agent_installed.py")),
    ("agent_projects.py", include_str!("agent_projects.py")),
];
/// Older kernels read no more of a `#!` line.
const LONGEST_INTERPRETER: usize = 125;

pub(super) fn site_packages(prefix: &Path) -> Vec<PathBuf> {
    let libraries = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
    let pythons = libraries.filter(|entry| entry.file_name().to_string_lossy().starts_with("py"));
    let mut folders: Vec<_> = pythons.map(|entry| entry.path().join("site-packages")).collect();
    folders.retain(|folder| folder.is_dir());
    folders.sort();
    folders
}

/// An environment outside the repository cannot be rewritten, so Python is redirected as it starts.
pub(super) fn startup_files(startup: &Startup<'_>) -> Vec<StartupFile> {
    let Dropped { dropped, kept } = Dropped::of(startup);
    // Deeper ones may be fixtures that borrow a real package's name.
    let at_the_root = startup.manifests.iter().filter(|manifest| !manifest.path.contains('/'));
    let checkout = json!({
        "theirs": startup.users_checkout.to_string_lossy(),
        "ours": startup.checkout.to_string_lossy(),
        "added": ADDED_PACKAGES,
        "name": at_the_root.into_iter().find_map(|manifest| project_name(manifest)).unwrap_or_default(),
        "dropped": dropped,
        "kept": kept,
        "set_up_times": startup.set_up_times.clone().map(|time| [time.start, time.end]),
    });
    let text = format!("{HOOK}\n\nstart(**{checkout})\n");
    let mut files = vec![StartupFile { path: startup.folder.join("sitecustomize.py"), text }];
    files.extend(MODULES.map(|(name, text)| StartupFile { path: startup.folder.join(name), text: text.into() }));
    // This holds under `python -I` too, and where a script replaces PYTHONPATH.
    let folder = json!(startup.folder.to_string_lossy());
    for packages in startup.environments.iter().flat_map(|environment| site_packages(environment)) {
        let text = format!("import sys; {folder} in sys.path or sys.path.insert(0, {folder})\n");
        files.push(StartupFile { path: packages.join("private-checkout.pth"), text });
    }
    files
}

pub(super) fn project_name(manifest: &Manifest) -> Option<String> {
    match manifest.name() {
        "pyproject.toml" => {
            let settings = parse_toml(&manifest.after);
            let name = settings.pointer("/project/name").or(settings.pointer("/tool/poetry/name"))?;
            name.as_str().map(Into::into)
        }
        "setup.cfg" => Some(pattern(r"(?m)^name *= *([\w.-]+)").captures(&manifest.after)?[1].into()),
        "setup.py" => {
            let name = pattern(r#"setup\(\s*name *= *["']([\w.-]+)["']"#).captures(&manifest.after)?;
            Some(name[1].into())
        }
        _ => None,
    }
}

/// A `#!` line cannot hold a long path or one with a space, so the shell starts such a Python.
pub(super) fn with_runnable_interpreter(script: String, checkout: &Path) -> String {
    let Some((python, rest)) = script.strip_prefix("#!").and_then(|rest| rest.split_once('\n')) else { return script };
    let is_python = python.rsplit('/').next().is_some_and(|name| name.starts_with("python") && !name.contains(' '));
    let is_unfit = python.len() > LONGEST_INTERPRETER || python.contains(' ');
    if is_python && is_unfit && Path::new(python).starts_with(checkout) {
        return format!("#!/bin/sh\n''':'\nexec \"{python}\" \"$0\" \"$@\"\n'''\n{rest}");
    }
    script
}
