//! The programs and libraries that commands may read, and the credentials among them that they may not.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::Access;

const SYSTEM: &str = "/bin /sbin /usr /lib /lib32 /lib64 /libx32 /etc /etc/resolv.conf /opt /nix /gnu /snap /sys \
    /run/current-system /home/linuxbrew /var/cache/fontconfig /System/Library /System/Cryptexes /Library/Developer \
    /Library/Frameworks /Library/Java /Library/Apple /Library/Preferences /Applications /private/var/db/timezone \
    /private/var/db/dyld /private/var/select /System/Volumes/Preboot";

const SYSTEM_CREDENTIALS: &str = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private \
    /etc/pki/tls/private /etc/letsencrypt /etc/krb5.keytab /etc/kubernetes /etc/rancher /etc/docker /etc/wireguard \
    /etc/NetworkManager /etc/apt/auth.conf /etc/apt/auth.conf.d /etc/environment /etc/credstore /etc/secrets \
    /etc/gitlab-runner /etc/mysql/debian.cnf /opt/actions-runner";

/// Where version managers and installers keep their tools, from the user's home.
pub(crate) const IN_HOME: &str = ".rustup .pyenv .nvm .fnm .volta .asdf .rbenv .rvm .sdkman .goenv .nodenv .jenv .ghcup \
    .opam .dotnet .virtualenvs .tool-versions .python-version .nvmrc .ruby-version .gem/ruby .nuget/packages \
    .local/pipx .local/share/mise .local/share/uv/python .local/share/uv/tools \
    .local/share/pipx .local/share/fnm .local/share/gem/ruby .local/share/virtualenvs .local/share/pypoetry \
    .cache/pypoetry/virtualenvs .cache/ms-playwright .cache/puppeteer .cache/node/corepack .cache/pre-commit";

/// These are found by their whole path, so a private home needs no link to them.
const READ_IN_HOME: &str = ".local/lib .m2/repository .m2/wrapper .gradle/caches go/pkg/mod Library/Python";

const CREDENTIALS_IN_HOME: &str = ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pypirc .npmrc .env \
    .config/gh .config/gcloud .config/git/credentials .local/share/keyrings .cargo/credentials \
    .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties Library/Keychains";

/// Where people keep the variables that activating an environment sets.
const ACTIVATION_SETTINGS: [&str; 5] =
    ["preactivate", "postactivate", "bin/preactivate", "bin/postactivate", "conda-meta/state"];

const PATH_VARIABLES: &str = "RUSTUP_HOME VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONPATH PYTHONHOME NODE_PATH NVM_DIR \
    VOLTA_HOME PNPM_HOME GOROOT GOMODCACHE JAVA_HOME GEM_HOME GEM_PATH RBENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR \
    DOTNET_ROOT CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR SSL_CERT_FILE SSL_CERT_DIR \
    CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS PIP_CERT GIT_SSL_CAINFO PIP_FIND_LINKS UV_FIND_LINKS";

/// A folder that has one of these holds an installation and nothing else.
const INSTALLATION_MARKS: [&str; 4] = ["pyvenv.cfg", "conda-meta", "pkg/tool", "lib/jvm.cfg"];
const BESIDE_BIN: [&str; 6] = ["lib", "lib64", "libexec", "include", "versions", "share"];

pub(crate) struct Toolchains {
    pub paths: BTreeSet<PathBuf>,
    home: Option<PathBuf>,
    checkout: PathBuf,
}

impl Toolchains {
    pub fn none(home: Option<&Path>, checkout: &Path) -> Self {
        Self { paths: BTreeSet::new(), home: home.map(Into::into), checkout: checkout.into() }
    }

    /// Those that the user's environment shows. Nothing in `checkout` counts, since a repository chooses where the
    /// links in it lead.
    pub fn find(env: &BTreeMap<String, OsString>, home: Option<&Path>, checkout: &Path) -> Self {
        let mut found = Self::none(home, checkout);
        let named = |name: &str| -> Vec<PathBuf> {
            let paths = env.get(name).into_iter().flat_map(std::env::split_paths);
            paths
                .filter(|path| {
                    path.is_absolute()
                        && !path.starts_with(checkout)
                        && !path.canonicalize().is_ok_and(|real| real.starts_with(checkout))
                })
                .collect()
        };
        found.paths.extend(PATH_VARIABLES.split_whitespace().flat_map(named));
        found.paths.extend(named("GOPATH").iter().map(|path| path.join("pkg/mod")));
        found.paths.extend(found.in_home(IN_HOME).into_iter().chain(found.in_home(READ_IN_HOME)));
        for folder in named("PATH").into_iter().filter(|folder| !is_system(folder)) {
            found.add_bin(&folder);
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                    found.add_program(&entry.path());
                }
            }
        }
        found
    }

    /// A program, with the installation that it belongs to.
    pub fn add_program(&mut self, program: &Path) {
        if !program.is_file() || !self.paths.insert(program.into()) {
            return;
        }
        let next = |link: &PathBuf| Some(link.parent()?.canonicalize().ok()?.join(link.read_link().ok()?));
        for hop in std::iter::successors(Some(program.to_owned()), next) {
            let Some(folder) = hop.parent().and_then(|folder| folder.canonicalize().ok()) else { continue };
            if let Some(packages) = folder.ancestors().filter(|folder| folder.ends_with("node_modules")).last() {
                self.paths.insert(packages.into());
            } else if folder.ends_with("bin") {
                self.add_bin(&folder);
            }
        }
    }

    /// The Python that a virtual environment was made from.
    pub fn add_base_of(&mut self, environment: &Path) {
        let settings = fs::read_to_string(environment.join("pyvenv.cfg")).unwrap_or_default();
        if let Some(bin) = settings.lines().find_map(|line| line.strip_prefix("home = ")) {
            self.add_bin(Path::new(bin.trim()));
        }
    }

    fn add_bin(&mut self, bin: &Path) {
        if is_system(bin) || !self.paths.insert(bin.into()) {
            return;
        }
        let Some(prefix) = bin.parent().filter(|_| bin.ends_with("bin") || bin.ends_with("shims")) else { return };
        if INSTALLATION_MARKS.iter().any(|mark| prefix.join(mark).exists()) {
            self.paths.insert(prefix.into());
            self.add_base_of(prefix);
        } else if !prefix.ends_with(".local") && Some(prefix) != self.home.as_deref() && prefix != self.checkout {
            self.paths.extend(BESIDE_BIN.map(|name| prefix.join(name)));
        }
    }

    fn in_home(&self, names: &str) -> Vec<PathBuf> {
        self.home.iter().flat_map(|home| names.split_whitespace().map(|name| home.join(name))).collect()
    }

    pub fn rules(self) -> Vec<(PathBuf, Access)> {
        let credentials = SYSTEM_CREDENTIALS.split_whitespace().map(PathBuf::from);
        let wrapped = self
            .in_home(".virtualenvs")
            .into_iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let installations = self.paths.iter().cloned().chain(wrapped);
        let activations = installations.flat_map(|folder| ACTIVATION_SETTINGS.map(|name| folder.join(name)));
        let hidden: Vec<_> = credentials.chain(self.in_home(CREDENTIALS_IN_HOME)).chain(activations).collect();
        let readable = SYSTEM.split_whitespace().map(PathBuf::from).chain(self.paths);
        let rules =
            readable.map(|path| (path, Access::Read)).chain(hidden.into_iter().map(|path| (path, Access::Hidden)));
        rules.filter(|(path, _)| path.exists()).collect()
    }
}

fn is_system(path: &Path) -> bool {
    SYSTEM.split_whitespace().any(|folder| path.starts_with(folder))
}
