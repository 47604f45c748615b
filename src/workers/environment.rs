//! The user's environment, less what lets a worker act on GitHub or on the user's repository.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::types::text::is_listed;

pub(super) const GITHUB_TOKENS: [&str; 4] =
    ["GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"];
/// A runner's own tokens and files, the ways to another repository, and what would have a worker start a worker.
const WITHHELD: &str = "ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH \
    GITHUB_STATE GITHUB_STEP_SUMMARY GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_COMMON_DIR \
    AGENT_WORKER AGENT_SERVE_TOKEN";
/// A stand-in such as `x` is part of most values.
const SHORTEST_TOKEN: usize = 8;

/// Nothing that set-up made is on its `PATH`, since the worker's own process has no sandbox.
pub(super) fn for_worker(github_tokens: &[String]) -> BTreeMap<String, OsString> {
    let holds_a_token = |value: &OsString| {
        github_tokens.iter().any(|token| token.len() >= SHORTEST_TOKEN && value.to_string_lossy().contains(token))
    };
    let mut env: BTreeMap<_, _> =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value))).collect();
    env.retain(|name, value| !GITHUB_TOKENS.contains(&&**name) && !is_listed(WITHHELD, name) && !holds_a_token(value));
    env.extend(std::env::join_paths(program_folders()).map(|path| ("PATH".into(), path)));
    env
}

/// A relative one would lie in the checkout.
fn program_folders() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
}

pub(super) fn find_program(name: &str) -> Option<PathBuf> {
    let candidates = if name.contains('/') {
        vec![name.into()]
    } else {
        program_folders().iter().map(|folder| folder.join(name)).collect()
    };
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    candidates.into_iter().find(is_program)
}
