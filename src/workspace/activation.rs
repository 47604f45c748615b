//! Leads commands to what is installed in a checkout.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::steps::tools_folder;
use crate::ecosystem::packages::Activation;
use crate::git::remove;
use crate::types::text::shell_word;
use crate::types::{Context, Result};

/// The shell text to put before a command. Where several projects have an environment, shims in `startup` choose one.
pub(super) fn activate(checkout: &Path, startup: &Path, activations: &[Activation]) -> Result<String> {
    let tools = tools_folder(checkout).join("bin");
    let tools = if tools.is_dir() { first_on_path(&tools) } else { String::new() };
    if activations.len() < 2 {
        return Ok(activations.iter().map(exports).chain([tools]).collect());
    }
    let shims = startup.join("by-project");
    write_shims(&shims, checkout, activations).context(format!("write {}", shims.display()))?;
    Ok(tools + &first_on_path(&shims))
}

fn write_shims(folder: &Path, checkout: &Path, activations: &[Activation]) -> io::Result<()> {
    let mut innermost_first = Vec::from_iter(activations);
    innermost_first.sort_by_key(|it| Reverse(&it.project));
    let mut script = format!("{}checkout={}\n", include_str!("activation.sh"), word(checkout));
    let start = |activation| format!("{}exec \"${{0##*/}}\" \"$@\"", exports(activation));
    for share in ["all", "some"] {
        for activation in &innermost_first {
            script +=
                &format!("if is_for {share} {} \"$@\"; then {}; fi\n", word(&activation.project), start(activation));
        }
    }
    script.extend(innermost_first.first().map(|activation| start(activation)));

    let folders = activations.iter().filter_map(programs_of).filter_map(|it| fs::read_dir(it).ok());
    let mut names: BTreeSet<OsString> = folders.flatten().flatten().map(|entry| entry.file_name()).collect();
    names.extend(activations.iter().filter_map(|it| it.manager).map(Into::into));
    // These are read by `source`.
    names.retain(|name| !name.to_string_lossy().to_lowercase().starts_with("activate"));

    remove(folder)?;
    fs::create_dir_all(folder)?;
    let file = folder.join(".shim");
    fs::write(&file, script)?;
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755))?;
    names.iter().filter(|name| *name != ".shim").try_for_each(|name| symlink(".shim", folder.join(name)))
}

fn programs_of(activation: &Activation) -> Option<&Path> {
    activation.programs.as_deref().filter(|folder| folder.is_dir())
}

fn exports(activation: &Activation) -> String {
    let Some(programs) = programs_of(activation) else { return String::new() };
    first_on_path(programs) + &activation.variables.iter().map(|it| format!("export {it}; ")).collect::<String>()
}

fn first_on_path(folder: &Path) -> String {
    format!("export PATH={}:\"$PATH\"; ", word(folder))
}

fn word(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}
