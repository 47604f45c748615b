use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Process;
use crate::types::text::pattern;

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

/// Where packages come from. Only set-up gets these, and with any user name and password taken out.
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
const FIXED: [(&str, &str); 10] = [
    ("CI", "true"),
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONUNBUFFERED", "1"),
    // Through a hard link, a command could change the user's package cache.
    ("UV_LINK_MODE", "copy"),
];

/// Runs what the model or the repository wrote, in one private checkout.
#[derive(Debug, Clone)]
pub(crate) struct Shell {
    dir: PathBuf,
    env: BTreeMap<String, OsString>,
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

    pub fn new(dir: &Path, scratch: &Path, mut env: BTreeMap<String, OsString>) -> Self {
        env.extend(FIXED.map(|(name, value)| (name.into(), value.into())));
        env.insert("TMPDIR".into(), scratch.into());
        Self { dir: dir.into(), env }
    }

    pub fn program() -> &'static str {
        if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" }
    }

    pub fn command<'a>(&self, line: &str) -> Process<'a> {
        let mut process = Process::new(Self::program());
        process.command.env_clear();
        process.args(["-c", line]).dir(&self.dir).envs(&self.env).merged(OUTPUT_KEPT)
    }

    /// A command that installs dependencies: the only kind that needs the network.
    pub fn set_up<'a>(&self, line: &str) -> Process<'a> {
        let login = pattern(r"(^|://)[^/\s]*@");
        let sources = std::env::vars_os().filter_map(|(name, value)| {
            let is_wanted = FOR_SET_UP.iter().any(|known| name.eq_ignore_ascii_case(known));
            Some((name, login.replace_all(value.to_str().filter(|_| is_wanted)?, "$1").into_owned()))
        });
        self.command(line).envs(sources)
    }
}
