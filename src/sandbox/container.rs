//! Docker or Podman. The image brings the toolchains, and the policy's paths are mounted where they are on the host.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::launch::Launch;
use super::policy::{Access, Policy};

/// The engine needs the user's own values of these, so the command's cannot be handed over by name.
const ALSO_THE_ENGINES: [&str; 2] = ["HOME", "TMPDIR"];

pub(crate) fn find_engine() -> Option<PathBuf> {
    let folders: Vec<_> = std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect();
    let mut engines = folders.iter().flat_map(|folder| ["docker", "podman"].map(|name| folder.join(name)));
    engines.find(|engine| engine.is_absolute() && engine.is_file())
}

/// One field of `--mount`, which is a line of CSV.
fn field(key: &str, path: &Path) -> String {
    format!("\"{key}={}\"", path.to_string_lossy().replace('"', "\"\""))
}

pub(super) fn launch(
    engine: &Path,
    image: &str,
    policy: &Policy,
    line: &str,
    inside: BTreeMap<String, OsString>,
) -> Launch {
    let name = format!("agent-{:016x}", fastrand::u64(..));
    let user = if engine.ends_with("podman") {
        "--userns=keep-id".into()
    } else {
        format!("--user={}:{}", rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw())
    };
    let mut words = ["run", "--rm", "--interactive", "--init", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
        .map(String::from)
        .to_vec();
    words.extend([format!("--name={name}"), user, format!("--workdir={}", policy.dir.display())]);
    if !policy.network {
        words.push("--network=none".into());
    }
    for (path, access) in policy.layout().0 {
        let source = field("source", &path);
        let target = field("target", &path);
        words.push(match access {
            Access::Write => format!("--mount=type=bind,{source},{target}"),
            Access::Read => format!("--mount=type=bind,{source},{target},readonly"),
            Access::Hidden if path.is_dir() => format!("--mount=type=tmpfs,{target}"),
            Access::Hidden => format!("--mount=type=bind,source=/dev/null,{target},readonly"),
        });
    }
    let mut line = line.to_owned();
    if let Some(prepared) = &policy.prepared_image {
        // The image's install then leads to the checkout, and its own copy, with its history, is out of sight.
        words.push(format!(
            "--mount=type=bind,{},{}",
            field("source", &policy.dir),
            field("target", &prepared.project)
        ));
        line.insert_str(0, &prepared.activation);
    }
    let host = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    let mut env: BTreeMap<_, _> = host.collect();
    for (name, value) in inside {
        if ALSO_THE_ENGINES.contains(&&*name) {
            words.push(format!("--env={name}={}", value.display()));
        } else {
            // By name, since a command line is there for every user to read.
            words.push(format!("--env={name}"));
            env.insert(name, value);
        }
    }
    let prefer_bash = r#"command -v bash >/dev/null && exec bash -c "$0"; exec sh -c "$0""#;
    words.extend(["--entrypoint=sh", "--", image, "-c", prefer_bash, &line].map(String::from));
    let of_engine = |words: Vec<String>| [engine.into()].into_iter().chain(words.into_iter().map(Into::into)).collect();
    Launch { words: of_engine(words), clean_up: Some(of_engine(vec!["rm".into(), "--force".into(), name])), env }
}
