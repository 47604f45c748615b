use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Finished, Process};
use crate::sandbox::{Backend, Launch, Sandbox};
use crate::types::text::pattern;
use crate::types::{Cancel, Event, Observer};

const OUTPUT_KEPT: usize = 1 << 20;

/// Variables that toolchains need, and that hold no credentials. A `*` stands for any ending.
const PASSED_ON: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LANGUAGE",
    "LC_*",
    "TZ",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "RUSTFLAGS",
    "RUSTDOCFLAGS",
    "RUST_BACKTRACE",
    "RUST_MIN_STACK",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONUTF8",
    "PYTHONHASHSEED",
    "NODE_PATH",
    "NODE_ENV",
    "NVM_DIR",
    "VOLTA_HOME",
    "PNPM_HOME",
    "GOROOT",
    "GOPATH",
    "GOMODCACHE",
    "GOFLAGS",
    "GOTOOLCHAIN",
    "CGO_*",
    "JAVA_HOME",
    "GEM_HOME",
    "GEM_PATH",
    "RBENV_ROOT",
    "RBENV_VERSION",
    "ASDF_DIR",
    "ASDF_DATA_DIR",
    "MISE_DATA_DIR",
    "DOTNET_ROOT",
    "CC",
    "CXX",
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "CPATH",
    "LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "PKG_CONFIG_PATH",
    "SDKROOT",
    "DEVELOPER_DIR",
    "OPENBLAS_*",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
    "GIT_CONFIG_NOSYSTEM",
];

/// Where packages come from. Only commands with the network get these, and with any user name and password taken out.
const FOR_SET_UP: &[&str] = &[
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS",
    "PIP_NO_INDEX",
    "PIP_TRUSTED_HOST",
    "UV_INDEX",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
    "UV_EXTRA_INDEX_URL",
    "UV_FIND_LINKS",
    "UV_NATIVE_TLS",
    "NPM_CONFIG_REGISTRY",
    "NPM_CONFIG_CAFILE",
    "YARN_REGISTRY",
    "YARN_NPM_REGISTRY_SERVER",
    "COREPACK_NPM_REGISTRY",
    "CARGO_HTTP_PROXY",
    "CARGO_HTTP_CAINFO",
    "GOPROXY",
    "GOSUMDB",
    "GONOSUMDB",
    "GOPRIVATE",
];

/// Nothing may wait for a person, colour its output or trust a cache that is keyed by the second.
const FIXED: [(&str, &str); 11] = [
    ("CI", "true"),
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONUNBUFFERED", "1"),
    // Root has no right to give files away here.
    ("TAR_OPTIONS", "--no-same-owner"),
    // Through a hard link, a command could change the user's package cache.
    ("UV_LINK_MODE", "copy"),
];

/// Runs what the model or the repository wrote, in one private checkout.
pub(crate) struct Shell {
    guard: Guard,
    env: BTreeMap<String, OsString>,
}

/// Confines a process, and looks at how that went.
#[derive(Clone)]
pub(super) struct Guard {
    pub sandbox: Sandbox,
    sweep: Option<Vec<OsString>>,
    observer: Arc<dyn Observer>,
    /// The blocks that the user has heard of.
    told: Arc<Mutex<BTreeSet<String>>>,
}

impl Guard {
    pub fn review(&self, finished: &mut Finished) {
        if let Some(words) = self.sweep.as_ref().filter(|_| finished.code().is_none()) {
            // It must run after an interrupt too, and fails if the container is gone already.
            let _ = Process::of_words(words).timeout(Duration::from_secs(30)).run(&Cancel::default());
        }
        let tail = &finished.stdout[finished.stdout.len().saturating_sub(OUTPUT_KEPT)..];
        finished.blocked = self.sandbox.explain(&String::from_utf8_lossy(tail), !finished.succeeded());
        if let Some(what) = &finished.blocked
            && self.told.lock().is_ok_and(|mut told| told.insert(what.clone()))
        {
            self.observer.see(Event::Warning(what));
        }
    }
}

impl Shell {
    /// The user's variables that commands get.
    pub fn inherited() -> BTreeMap<String, OsString> {
        let passed_on = |name: &String| {
            PASSED_ON.iter().any(|known| known.strip_suffix('*').map_or(name == known, |start| name.starts_with(start)))
        };
        let inherited = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        inherited.filter(|(name, _)| passed_on(name)).collect()
    }

    pub fn new(sandbox: Sandbox, mut env: BTreeMap<String, OsString>, observer: Arc<dyn Observer>) -> Self {
        env.extend(FIXED.map(|(name, value)| (name.into(), value.into())));
        env.insert("TMPDIR".into(), sandbox.policy.scratch.clone().into());
        Self { guard: Guard { sandbox, sweep: None, observer, told: Arc::default() }, env }
    }

    pub fn program() -> &'static str {
        if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" }
    }

    pub fn command<'a>(&self, line: &str) -> Process<'a> {
        self.command_with(line, &[])
    }

    pub fn command_with<'a>(&self, line: &str, variables: &[(String, String)]) -> Process<'a> {
        self.process(self.guard.clone(), line, variables.to_vec())
    }

    /// A command that installs dependencies: the only kind that always has the network.
    pub fn set_up<'a>(&self, line: &str) -> Process<'a> {
        let mut guard = self.guard.clone();
        guard.sandbox.policy.network = true;
        self.process(guard, line, Vec::new())
    }

    fn process<'a>(&self, mut guard: Guard, line: &str, mut variables: Vec<(String, String)>) -> Process<'a> {
        let Sandbox { policy, backend } = &guard.sandbox;
        if policy.network {
            variables.extend(package_sources());
        } else if *backend != Backend::None {
            // Cargo would wait for its registry, where it could have used its cache.
            variables.push(("CARGO_NET_OFFLINE".into(), "true".into()));
        }
        let mut env = self.env.clone();
        env.extend(variables.into_iter().map(|(name, value)| (name, value.into())));
        let Launch { words, sweep, env } = guard.sandbox.launch(Self::program(), line, env);
        let mut process = Process::of_words(&words).dir(&policy.dir);
        process.command.env_clear().envs(env);
        guard.sweep = sweep;
        process.guard = Some(guard);
        process.merged(OUTPUT_KEPT)
    }
}

fn package_sources() -> impl Iterator<Item = (String, String)> {
    let login = pattern(r"(^|://)[^/\s]*@");
    std::env::vars_os().filter_map(move |(name, value)| {
        let name =
            name.into_string().ok().filter(|name| FOR_SET_UP.iter().any(|known| name.eq_ignore_ascii_case(known)))?;
        Some((name, login.replace_all(value.to_str()?, "$1").into_owned()))
    })
}
