//! What makes Python import the checkout's code, and nothing that a fresh install would lack.

use serde_json::json;

use super::dropped::Dropped;
use super::environments::{added_packages, project_name, site_packages};
use crate::ecosystem::packages::{Startup, StartupFile};

const HOOK: &str = include_str!("sitecustomize.py");
const MODULES: [(&str, &str); 3] = [
    ("agent_hiding.py", include_str!("agent_hiding.py")),
    ("agent_installed.py", include_str!("agent_installed.py")),
    ("agent_projects.py", include_str!("agent_projects.py")),
];

/// An environment outside the repository cannot be rewritten, so Python is redirected as it starts.
pub(super) fn startup_files(startup: &Startup<'_>) -> Vec<StartupFile> {
    let Dropped { dropped, kept } = Dropped::of(startup);
    // Deeper ones may be fixtures that borrow a real package's name.
    let at_the_root = startup.manifests.iter().filter(|manifest| !manifest.path.contains('/'));
    let checkout = json!({
        "theirs": startup.users_checkout.to_string_lossy(),
        "ours": startup.checkout.to_string_lossy(),
        "added": added_packages(startup.checkout).to_string_lossy(),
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
