//! The programs and libraries that commands may read, and the credentials among them that they may not.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::exposed;
use super::policy::Access;
use crate::ecosystem::packages::Patterns;
use crate::ecosystem::{all_packages, package_names};

const SYSTEM: &str = "/bin /sbin /usr /lib /lib32 /lib64 /libx32 /etc /etc/resolv.conf /opt /nix /gnu /snap /sys \
    /run/current-system /home/linuxbrew /var/cache/fontconfig /System/Library /System/Cryptexes /Library/Developer \
    /Library/Frameworks /Library/Java /Library/Apple /Library/Preferences /Applications /private/var/db/timezone \
    /private/var/db/dyld /private/var/select /System/Volumes/Preboot";

const SYSTEM_CREDENTIALS: &str = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private \
    /etc/pki/tls/private /etc/letsencrypt /etc/krb5.keytab /etc/kubernetes /etc/rancher /etc/docker /etc/wireguard \
    /etc/NetworkManager /etc/apt/auth.conf /etc/apt/auth.conf.d /etc/environment /etc/credstore /etc/secrets \
    /etc/gitlab-runner /etc/mysql/debian.cnf /opt/actions-runner";

const CREDENTIALS_IN_HOME: &str = ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .env .config/gh \
    .config/gcloud .config/git/credentials .local/share/keyrings Library/Keychains";

const OF_THE_DISTRIBUTION: [&str; 5] = ["/usr/lib", "/usr/include", "/usr/share", "/lib", "/nix"];
/// With the depth at which a program's own settings lie there.
const OF_THE_ADMINISTRATOR: [(&str, usize); 2] = [("/etc", 2), ("/opt", 3)];

const BESIDE_BIN: [&str; 6] = ["lib", "lib64", "libexec", "include", "versions", "share"];

pub(crate) fn credentials_in_home() -> impl Iterator<Item = &'static str> {
    CREDENTIALS_IN_HOME.split_whitespace().chain(package_names(|names| names.credentials))
}

pub(crate) struct Toolchains {
    pub paths: BTreeSet<PathBuf>,
    /// Those of them that a search path names, which may be someone's project.
    searched: Vec<PathBuf>,
    home: Option<PathBuf>,
    checkout: PathBuf,
}

impl Toolchains {
    pub fn none(home: Option<&Path>, checkout: &Path) -> Self {
        Self { paths: BTreeSet::new(), searched: Vec::new(), home: home.map(Into::into), checkout: checkout.into() }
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
        found.paths.extend(package_names(|names| names.tool_variables).flat_map(named));
        found.searched.extend(package_names(|names| names.search_variables).flat_map(named));
        found.paths.extend(found.searched.clone());
        found.paths.extend(all_packages().flat_map(|packages| packages.readable(&named)));
        found.paths.extend(found.in_home(package_names(|names| names.toolchains)));
        found.paths.extend(found.in_home(package_names(|names| names.read_in_home)));
        found.paths.extend(found.certificates(env).into_iter().filter(|file| !file.starts_with(checkout)));
        for folder in named("PATH").into_iter().filter(|folder| !is_system(folder)) {
            found.add_bin(&folder);
            // WSL has all of Windows there.
            if !folder.starts_with("/mnt") && Some(&*folder) != home {
                found.searched.push(folder.clone());
            }
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                    found.add_program(&entry.path());
                }
            }
        }
        found
    }

    /// The certificate authorities that the user's package managers are set to trust.
    fn certificates(&self, env: &BTreeMap<String, OsString>) -> Vec<PathBuf> {
        const KEYS: [&str; 6] = ["cafile", "cainfo", "cert", "ca_certs", "cafilepath", "ca_file_path"];
        let mut files = self.in_home(package_names(|names| names.settings).chain([".cargo/config.toml"]));
        let variables = package_names(|names| names.settings_variables).filter_map(|pair| pair.split('=').next());
        files.extend(variables.filter_map(|name| Some(env.get(name)?.into())));
        let mut text: String = files.iter().filter_map(|file| Some(fs::read_to_string(file).ok()? + "\n")).collect();
        let registries: Patterns = package_names(|names| names.registry_variables).collect();
        let variables = env.iter().filter(|(name, _)| registries.is_match(&name.to_ascii_uppercase()));
        text.extend(variables.map(|(name, value)| format!("{name}={}\n", value.display())));
        let named_file = |line: &str| {
            let (key, value) = line.trim().split_once(['=', ':', ' '])?;
            let key = key.trim().to_ascii_lowercase();
            let file = Path::new(value.trim_matches([' ', '=', '"', '\'']));
            // A client's certificate holds its key.
            let is_authority = KEYS.iter().any(|known| key.ends_with(known)) && !key.contains("client");
            if is_authority && file.is_absolute() && file.is_file() { Some(file.to_owned()) } else { None }
        };
        text.lines().filter_map(named_file).collect()
    }

    /// A program, with the installation that it belongs to.
    pub fn add_program(&mut self, program: &Path) {
        if !program.is_file() || !self.paths.insert(program.into()) {
            return;
        }
        let next = |link: &PathBuf| Some(link.parent()?.canonicalize().ok()?.join(link.read_link().ok()?));
        for hop in std::iter::successors(Some(program.to_owned()), next) {
            let Some(folder) = hop.parent().and_then(|folder| folder.canonicalize().ok()) else { continue };
            if let Some(libraries) = all_packages().find_map(|packages| packages.libraries_of(&folder)) {
                self.paths.insert(libraries);
            } else if folder.ends_with("bin") {
                self.add_bin(&folder);
            }
        }
    }

    /// The interpreter that an environment was made from.
    pub fn add_base_of(&mut self, environment: &Path) {
        if let Some(bin) = all_packages().find_map(|packages| packages.base_of(environment)) {
            self.add_bin(&bin);
        }
    }

    fn add_bin(&mut self, bin: &Path) {
        if is_system(bin) || !self.paths.insert(bin.into()) {
            return;
        }
        let Some(prefix) = bin.parent() else { return };
        if !bin.ends_with("bin") && !bin.ends_with("shims") {
            return;
        }
        if package_names(|names| names.installation_marks).any(|mark| prefix.join(mark).exists()) {
            self.paths.insert(prefix.into());
            self.add_base_of(prefix);
        } else if !prefix.ends_with(".local") && Some(prefix) != self.home.as_deref() && prefix != self.checkout {
            self.paths.extend(BESIDE_BIN.map(|name| prefix.join(name)));
        }
    }

    fn in_home(&self, names: impl Iterator<Item = &'static str>) -> Vec<PathBuf> {
        names.filter_map(|name| Some(self.home.as_ref()?.join(name))).collect()
    }

    /// The files with credentials that lie among what commands may read.
    pub fn exposed_secrets(&self) -> Vec<PathBuf> {
        let is_project = |path: &&PathBuf| {
            !OF_THE_DISTRIBUTION.iter().any(|folder| path.starts_with(folder))
                && !package_names(|names| names.installation_marks).any(|mark| path.join(mark).exists())
        };
        let projects = self.searched.iter().filter(is_project).map(|path| (path.clone(), usize::MAX));
        let others = self.paths.iter().filter(|path| !path.starts_with("/usr") || path.starts_with("/usr/local"));
        let folders = projects.chain(others.map(|path| (path.clone(), 1)));
        let mut found: Vec<_> = folders
            .chain(OF_THE_ADMINISTRATOR.map(|(folder, depth)| (folder.into(), depth)))
            .flat_map(|(folder, depth)| exposed::secrets_in(&folder, depth))
            .filter(|file| !all_packages().any(|packages| packages.is_published(file)))
            .collect();
        let prefixes = self.paths.iter().filter(|path| path.ends_with("bin")).filter_map(|bin| bin.parent());
        let settings = prefixes.chain(["/", "/usr", "/usr/local"].map(Path::new));
        let settings =
            settings.flat_map(|prefix| package_names(|names| names.installed_settings).map(|name| prefix.join(name)));
        found.extend(settings.filter(|file| exposed::holds_login(file)));
        found
    }

    pub fn rules(&self) -> Vec<(PathBuf, Access)> {
        let mut hidden = self.in_home(credentials_in_home());
        hidden.extend(SYSTEM_CREDENTIALS.split_whitespace().map(PathBuf::from));
        let collections = self.in_home(package_names(|names| names.environment_folders));
        let environments = collections.into_iter().flat_map(fs::read_dir).flatten().flatten();
        for folder in self.paths.iter().cloned().chain(environments.map(|entry| entry.path())) {
            hidden.extend(package_names(|names| names.activation_files).map(|name| folder.join(name)));
        }
        let readable = SYSTEM.split_whitespace().map(PathBuf::from).chain(self.paths.iter().cloned());
        let rules =
            readable.map(|path| (path, Access::Read)).chain(hidden.into_iter().map(|path| (path, Access::Hidden)));
        rules.filter(|(path, _)| path.exists()).collect()
    }
}

fn is_system(path: &Path) -> bool {
    SYSTEM.split_whitespace().any(|folder| path.starts_with(folder))
}
