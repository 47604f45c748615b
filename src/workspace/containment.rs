//! Chooses the sandbox for a run by trying it, and says what each checkout's commands may touch.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dependencies::Dependencies;
use crate::config::{SandboxSettings, Settings};
use crate::ecosystem::package_names;
use crate::git::Store;
use crate::process::Shell;
use crate::sandbox::{Access, Backend, NAMESPACE_REMEDY, Policy, Sandbox, Toolchains};
use crate::types::{Cancel, Context, Error, ErrorKind, Event, Observer, Result, SandboxMode};

const WITHOUT_ONE: &str =
    "--sandbox container uses Docker or Podman, and --sandbox none runs commands with all your rights";

pub(crate) struct Containment {
    pub backend: Backend,
    pub(super) settings: SandboxSettings,
    /// What all checkouts share.
    rules: Vec<(PathBuf, Access)>,
}

impl Containment {
    /// `is_watched` says that a person approves each command, and so can do without a sandbox that does not work.
    pub fn choose(
        settings: &Settings,
        store: &Store,
        is_watched: bool,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut containment =
            Self { backend: Backend::None, settings: settings.sandbox.clone(), rules: rules(settings, store) };
        let candidates = match settings.sandbox.mode {
            SandboxMode::None => return Ok(containment),
            SandboxMode::Container => vec![container(&settings.sandbox)?],
            SandboxMode::Auto if cfg!(target_os = "linux") => vec![Backend::Namespaces, Backend::Landlock],
            SandboxMode::Auto => vec![Backend::Seatbelt],
        };
        let mut fault = String::new();
        for backend in candidates {
            containment.backend = backend;
            match containment.try_out(cancel) {
                Ok(()) => {
                    if containment.backend == Backend::Landlock && !containment.settings.network {
                        observer.see(Event::Warning(&format!(
                            "User namespaces are not available, so commands get no IP sockets, not even loopback. \
                             The file rules hold. If the tests need sockets, {NAMESPACE_REMEDY}."
                        )));
                    }
                    return Ok(containment);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                Err(error) => fault = format!("the sandbox does not work here: {error}"),
            }
        }
        if !is_watched || settings.sandbox.mode == SandboxMode::Container {
            return Err(Error::usage(fault, format!("on Linux it needs Landlock (5.13 or later); {WITHOUT_ONE}")));
        }
        observer.see(Event::Warning(&format!(
            "Tests and the commands that you approve run with all your rights, since {fault}"
        )));
        Ok(Self { backend: Backend::None, ..containment })
    }

    fn try_out(&self, cancel: &Cancel) -> Result<()> {
        let folder = tempfile::tempdir().context("create a temporary folder")?;
        let dir = folder.path().canonicalize().context("find the temporary folder")?;
        let shell = Shell::new(self.sandbox(&dir, &dir, None, Vec::new()), BTreeMap::new(), Arc::new(()));
        let finished = shell.command(": > tried").run(cancel)?;
        if finished.succeeded() && dir.join("tried").exists() {
            return Ok(());
        }
        Err(Error::outside(format!("a trial command failed ({}): {}", finished.ending(), finished.excerpt(1000))))
    }

    pub(super) fn sandbox(&self, dir: &Path, scratch: &Path, home: Option<&Path>, readable: Vec<PathBuf>) -> Sandbox {
        let shared = self.rules.iter().filter(|(_, access)| self.is_native() || *access == Access::Hidden);
        let readable = readable.into_iter().chain(self.settings.read.iter().cloned());
        let writable = [dir, scratch].into_iter().chain(home).map(PathBuf::from);
        let writable = writable.chain(self.settings.write.iter().cloned());
        let rules = shared.cloned().chain(readable.map(|path| (path, Access::Read)));
        let policy = Policy {
            rules: rules.chain(writable.map(|path| (path, Access::Write))).collect(),
            dir: dir.into(),
            scratch: scratch.into(),
            home: home.map(Into::into),
            network: self.settings.network,
            ports: self.settings.ports.iter().map(|port| port.get()).collect(),
        };
        Sandbox { backend: self.backend.clone(), policy }
    }

    /// Whether commands see the host's toolchains.
    pub(super) fn is_native(&self) -> bool {
        !matches!(self.backend, Backend::Container { .. })
    }

    /// What the copies of the user's virtual environments need from outside.
    pub(super) fn interpreters(&self, dependencies: &Dependencies) -> Vec<PathBuf> {
        if !self.is_native() {
            return Vec::new();
        }
        let mut toolchains = Toolchains::none(dirs::home_dir().as_deref(), &dependencies.root);
        for path in &dependencies.paths {
            toolchains.add_base_of(&dependencies.root.join(path));
        }
        toolchains.paths.into_iter().collect()
    }
}

fn rules(settings: &Settings, store: &Store) -> Vec<(PathBuf, Access)> {
    let home = dirs::home_dir();
    let repo = &store.repo;
    let env = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value))).collect();
    let mut toolchains = Toolchains::find(&env, home.as_deref(), &repo.root);
    for program in &settings.sandbox.programs {
        let is_script =
            package_names(|names| names.script_extensions).any(|known| program.extension() == Some(known.as_ref()));
        if is_script || program.metadata().is_ok_and(|found| found.permissions().mode() & 0o111 != 0) {
            toolchains.add_program(program);
        }
    }
    // These can lie inside a folder of programs, as a checkout in /usr/src does.
    let private = [repo.root.clone(), repo.root.join(".env"), repo.common_dir.join("config"), repo.common_dir.clone()];
    let private = private.into_iter().chain(home).chain([std::env::temp_dir()]).chain(settings.home.private_paths());
    let private = private.chain(settings.sandbox.hidden.iter().cloned());
    toolchains.rules().into_iter().chain(private.map(|path| (path, Access::Hidden))).collect()
}

fn container(settings: &SandboxSettings) -> Result<Backend> {
    let image = settings.image.clone().ok_or_else(|| {
        Error::usage(
            "--sandbox container needs an image",
            "set `sandbox.image` in your config.toml, or AGENT_SANDBOX_IMAGE",
        )
    })?;
    if !settings.ports.is_empty() && !settings.network {
        let hint = "remove `sandbox.ports`, or pass --allow-network";
        return Err(Error::usage("a container cannot be opened to single ports of the host", hint));
    }
    let folders: Vec<_> = std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect();
    let mut engines = folders.iter().flat_map(|folder| ["docker", "podman"].map(|name| folder.join(name)));
    let engine = engines.find(|engine| engine.is_absolute() && engine.is_file());
    let engine = engine.ok_or_else(|| Error::usage("neither docker nor podman is on PATH", "install one of them"))?;
    Ok(Backend::Container { engine, image })
}
