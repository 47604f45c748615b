//! Chooses the sandbox for a run by trying it, and says what each checkout's commands may touch.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dependencies::Dependencies;
use crate::config::{SandboxSettings, Settings};
use crate::ecosystem::package_names;
use crate::files::temporary_folder;
use crate::git::Store;
use crate::process::Shell;
use crate::sandbox::{Access, Backend, NAMESPACE_REMEDY, Policy, Sandbox, Toolchains, find_engine};
use crate::types::threads::both;
use crate::types::{Approver, Cancel, Context, Error, Event, Observer, Result, SandboxMode};

const OTHER_WAYS: &str =
    "--sandbox container uses Docker or Podman, and --sandbox none runs commands with all your rights";
const WITHOUT_ONE: &str = "set-up, tests, hooks and the model's commands can read and change all your files, your keys \
    among them, and reach any host";
const WITHOUT_NAMESPACES: &str = "commands can change the modes and times of your files, see your processes' command \
    lines and use /dev/shm; before Linux 6.12 they can signal your processes, and before 6.2 empty your files; and set-up \
    can reach any host, this one's services too";

pub(crate) struct Containment {
    pub backend: Backend,
    pub(super) settings: SandboxSettings,
    /// What all checkouts share.
    rules: Vec<(PathBuf, Access)>,
}

impl Containment {
    /// Less than the whole sandbox takes a mode that says so, or a yes from `person`.
    pub fn choose(
        settings: &Settings,
        store: &Store,
        person: Option<&dyn Approver>,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mode = settings.sandbox.mode;
        let mut containment = Self::none(settings);
        let candidates = match mode {
            SandboxMode::None => return Ok(containment),
            SandboxMode::Container => vec![container(&settings.sandbox)?],
            _ if cfg!(target_os = "linux") => vec![Backend::Namespaces, Backend::Landlock],
            _ => vec![Backend::Seatbelt],
        };
        let toolchains = toolchains(settings, store);
        containment.rules = rules(settings, store, &toolchains);
        let (exposed, fault) =
            both(|| toolchains.exposed_secrets(), || containment.take_first_that_works(candidates, cancel));
        containment.rules.extend(exposed.into_iter().map(|path| (path, Access::Hidden)));

        let confirms = |what: &str, question| person.and_then(|person| person.confirms(what, question)) == Some(true);
        if let Some(fault) = fault? {
            let cause = format!("the sandbox does not work here: {fault}");
            let what = format!("Nothing has run yet, since {cause}\nWithout it, {WITHOUT_ONE}.\n");
            if mode != SandboxMode::Container && confirms(&what, "Go on with no sandbox?") {
                return Ok(Self::none(settings));
            }
            cancel.check()?;
            return Err(Error::usage(cause, format!("on Linux it needs Landlock (5.13 or later); {OTHER_WAYS}")));
        }
        if containment.backend == Backend::Landlock {
            let cause = "user namespaces are not available, so only a part of the sandbox works";
            let what = format!("Nothing has run yet, since {cause}.\nWith that part, {WITHOUT_NAMESPACES}.\n");
            if mode != SandboxMode::Partial && !confirms(&what, "Go on with that part?") {
                cancel.check()?;
                let hint = format!("{NAMESPACE_REMEDY}. Or accept with --sandbox partial that {WITHOUT_NAMESPACES}");
                return Err(Error::usage(cause, hint));
            }
            if !containment.settings.network {
                observer.see(Event::Warning(&format!(
                    "User namespaces are not available, so commands get no IP sockets, not even loopback. If the tests \
                     need them, {NAMESPACE_REMEDY}, or pass --allow-network."
                )));
            }
        }
        Ok(containment)
    }

    pub fn none(settings: &Settings) -> Self {
        Self { backend: Backend::None, settings: settings.sandbox.clone(), rules: Vec::new() }
    }

    /// Gives the last one's fault, if none does.
    fn take_first_that_works(&mut self, candidates: Vec<Backend>, cancel: &Cancel) -> Result<Option<Error>> {
        let mut fault = None;
        for backend in candidates {
            self.backend = backend;
            fault = self.try_out(cancel).err();
            cancel.check()?;
            if fault.is_none() {
                break;
            }
        }
        Ok(fault)
    }

    /// Whether a command can be given single ports of this host, and no other network.
    pub(super) fn has_ports(&self) -> bool {
        matches!(self.backend, Backend::Namespaces | Backend::Seatbelt)
    }

    fn try_out(&self, cancel: &Cancel) -> Result<()> {
        let folder = temporary_folder("agent-trial-")?;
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
            is_proxied: false,
            prepared_image: self.settings.prepared_image.clone(),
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
        for path in &dependencies.environments {
            toolchains.add_base_of(&dependencies.root.join(path));
        }
        toolchains.paths.into_iter().collect()
    }
}

fn toolchains(settings: &Settings, store: &Store) -> Toolchains {
    let env = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value))).collect();
    let mut toolchains = Toolchains::find(&env, dirs::home_dir().as_deref(), &store.repo.installed_in().root);
    for program in &settings.sandbox.programs {
        let is_script =
            package_names(|names| names.script_extensions).any(|known| program.extension() == Some(known.as_ref()));
        if is_script || program.metadata().is_ok_and(|found| found.permissions().mode() & 0o111 != 0) {
            toolchains.add_program(program);
        }
    }
    toolchains
}

fn rules(settings: &Settings, store: &Store, toolchains: &Toolchains) -> Vec<(PathBuf, Access)> {
    let home = dirs::home_dir();
    let repo = &store.repo;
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
    let engine =
        find_engine().ok_or_else(|| Error::usage("neither docker nor podman is on PATH", "install one of them"))?;
    Ok(Backend::Container { engine, image })
}
