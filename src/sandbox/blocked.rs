//! The kernel does not say what it stopped, so that is read from what the command printed.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::policy::{Access, Backend, Policy};
use crate::types::text::{pattern, shorten};

pub(crate) const NAMESPACE_REMEDY: &str = "allow user namespaces (on Ubuntu: `sudo sysctl \
    kernel.apparmor_restrict_unprivileged_userns=0`)";
const LINES_READ: usize = 400;

static DENIED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)permission denied|read-only file system|operation not permitted|\bE(ACCES|ROFS|PERM)\b")
});
static ABSENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)no such file|directory nonexistent|not found|ENOENT"));
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:^|[\s'"`(‘])(/[^\s'"`:,)’]+)"#));
static NO_ROUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)network is unreachable|failure in name resolution|could(n't| not) resolve host|service not known",
        r"|\bENOTFOUND\b|EAI_AGAIN|ENETUNREACH|dns error|offline mode|--offline was specified|UnknownHostException",
    ))
});
static REFUSED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)connection refused|ECONNREFUSED|could(n't| not) connect to server"));
static SOCKET: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)socket|urlopen|connect|listen|\bbind\b|\bdial\b"));

/// Compiles the patterns that every explanation needs.
pub(crate) fn prepare_explanations() {
    for pattern in [&DENIED, &ABSENT, &NO_ROUTE, &REFUSED] {
        LazyLock::force(pattern);
    }
}

pub(super) fn explain(backend: &Backend, policy: &Policy, output: &str, failed: bool) -> Option<String> {
    let lines: Vec<_> = output.lines().rev().take(LINES_READ).map(|line| shorten(line, 1000)).collect();
    let any = |pattern: &Regex| lines.iter().any(|line| pattern.is_match(line));
    let complaints: Vec<_> = lines.iter().filter(|line| DENIED.is_match(line) || ABSENT.is_match(line)).collect();
    if !complaints.is_empty()
        && let Some(file) = blocked_file(policy, complaints.iter().map(|line| &***line))
    {
        return Some(file);
    }
    let has_no_sockets = matches!(backend, Backend::Landlock | Backend::Seatbelt);
    if policy.network {
        None
    } else if *backend == Backend::Landlock && failed && any(&SOCKET) && (any(&DENIED) || any(&REFUSED)) {
        Some(format!(
            "The sandbox denies IP sockets on this system. To have them, {NAMESPACE_REMEDY}, or pass --allow-network."
        ))
    } else if policy.is_proxied && failed && any(&NO_ROUTE) {
        Some("Set-up has the network only through the proxy in HTTPS_PROXY. --allow-network allows it all.".into())
    } else if policy.is_proxied && any(&NO_ROUTE) {
        None
    } else if any(&NO_ROUTE) || (has_no_sockets && failed && any(&SOCKET) && any(&DENIED)) {
        Some("The sandbox has no network. --allow-network allows it, and `checks.setup` can fetch dependencies.".into())
    } else if failed && any(&REFUSED) {
        Some(
            "The sandbox cannot reach this host's services. The user's `sandbox.ports` or --allow-network allows it."
                .into(),
        )
    } else {
        None
    }
}

fn blocked_file<'a>(policy: &Policy, mut complaints: impl Iterator<Item = &'a str>) -> Option<String> {
    let layout = policy.layout();
    let judge = |said: &str, was_denied: bool| {
        let path = in_the_users_home(policy, Path::new(said)).unwrap_or_else(|| said.into());
        let real =
            path.canonicalize().ok().or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))?;
        let is_private = ["/proc", "/dev"].iter().any(|own| real.starts_with(own))
            || (real.parent() == Some(Path::new("/tmp")) && !real.exists() && !was_denied);
        let (what, setting) = match layout.access(&real) {
            Access::Hidden if real.exists() => ("hides", "`sandbox.read` or `sandbox.write`"),
            Access::Hidden => ("forbids writing to", "`sandbox.write`"),
            Access::Read if was_denied => ("forbids writing to", "`sandbox.write`"),
            Access::Read | Access::Write => return None,
        };
        if is_private {
            return None;
        }
        Some(format!("The sandbox {what} {}. The user's {setting} allows it.", path.display()))
    };
    complaints.find_map(|line| {
        // A complaint often starts with the program that makes it.
        let last = PATH.captures_iter(line).filter_map(|found| found.get(1)).last()?;
        judge(last.as_str(), DENIED.is_match(line) && last.start() > 0)
    })
}

/// What a command meant by a path in its private home, if the user has such a file.
fn in_the_users_home(policy: &Policy, path: &Path) -> Option<PathBuf> {
    let theirs = dirs::home_dir()?.join(path.strip_prefix(policy.home.as_ref()?).ok()?);
    if theirs.exists() && !path.exists() { Some(theirs) } else { None }
}
