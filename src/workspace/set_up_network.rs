//! Where set-up may go. The base's may go to any host but this one. That of any other tree may run what a model or a
//! stranger wrote, and so goes only where the base's went, and to the user's registries.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard};

use url::Url;

use super::files::digest;
use super::registries::Registries;
use crate::ecosystem::packages::Packages;
use crate::net::{self, Admission, HostPort};
use crate::process::Proxied;
use crate::types::text::list;
use crate::types::threads::lock;
use crate::types::{Result, TreeId};

/// What the base's set-up and its package managers have reached. It lasts from run to run, as the caches do that spare
/// them from reaching it again.
pub(super) struct ReachedHosts {
    /// A line for each place, and one for each base whose set-up was seen to end well.
    file: PathBuf,
    /// The line of this base. `None` without `checks.setup`, when the package managers say all.
    base_line: Option<String>,
    has_set_up_base: AtomicBool,
    base_at_work: Mutex<()>,
    /// The languages that have been asked. It is held while the spare checkout is in use.
    asked: Mutex<BTreeSet<&'static str>>,
}

/// A checkout of the base, made only when it is needed.
pub(super) trait BaseCheckout: Sync {
    fn hosts(&self) -> &ReachedHosts;
    fn set_up(&self) -> Result<()>;
    /// Gives what `query` prints.
    fn ask(&self, packages: &dyn Packages, query: &str) -> Result<String>;
}

/// The network of one checkout's set-up.
pub(super) struct SetUpNetwork {
    /// Most checkouts have nothing to set up, and so never ask.
    pub registries: LazyLock<Registries, Box<dyn FnOnce() -> Registries + Send>>,
    pub languages: Vec<&'static dyn Packages>,
    pub is_the_bases: bool,
    pub base: Box<dyn BaseCheckout>,
}

impl ReachedHosts {
    pub fn kept_in(folder: &Path, setup: Option<&str>, base_tree: &TreeId) -> Self {
        Self {
            file: folder.join(format!("hosts-{}", digest(&setup))),
            base_line: setup.map(|_| format!("base {base_tree}")),
            has_set_up_base: AtomicBool::new(false),
            base_at_work: Mutex::default(),
            asked: Mutex::default(),
        }
    }

    /// The set-up of other trees waits until this is dropped.
    pub fn turn_of_the_base(&self) -> MutexGuard<'_, ()> {
        lock(&self.base_at_work)
    }

    pub fn note_base_was_set_up(&self, ended_well: bool) {
        self.has_set_up_base.store(true, Ordering::SeqCst);
        if ended_well && let Some(line) = &self.base_line {
            self.add(line);
        }
    }

    fn knows_base(&self) -> bool {
        drop(self.turn_of_the_base());
        self.has_set_up_base.load(Ordering::SeqCst) || self.base_line.as_ref().is_none_or(|line| self.has(line))
    }

    fn has(&self, line: &str) -> bool {
        fs::read_to_string(&self.file).is_ok_and(|text| text.lines().any(|known| known == line))
    }

    /// A line that cannot be written only closes a host.
    fn add(&self, line: &str) {
        if !self.has(line) {
            let file = File::options().create(true).append(true).open(&self.file);
            let _ = file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
        }
    }
}

impl SetUpNetwork {
    /// Also gives what was refused, in words.
    pub fn lend<T>(&self, run: impl FnOnce(Proxied<'_>) -> Result<T>) -> Result<(T, Option<String>)> {
        if !self.is_the_bases {
            let _spare_checkout = lock(&self.base.hosts().asked);
            if !self.base.hosts().knows_base() {
                self.base.set_up()?;
            }
        }
        let ports = self.registries.loopback_ports();
        let (result, refused) =
            net::with_proxy(self.registries.proxy.as_deref(), &|place| self.admit(place), |proxy_port| {
                run(Proxied { proxy_port, ports: &ports })
            })?;
        let refused = Vec::from_iter(refused.iter().map(HostPort::to_string));
        let refusal = format!(
            "The sandbox keeps set-up from {}. It reaches the user's registries, the hosts that the base's set-up does, \
             and none of this host's services. The user's `sandbox.hosts` or `sandbox.ports` allows more.",
            list(&refused, 5)
        );
        Ok((result?, if refused.is_empty() { None } else { Some(refusal) }))
    }

    fn admit(&self, place: &HostPort) -> Admission {
        let hosts = self.base.hosts();
        if self.registries.has(place) {
            return Admission::Anywhere;
        }
        if self.is_the_bases {
            hosts.add(&place.to_string());
        }
        let is_reached = || hosts.has(&place.to_string());
        if self.is_the_bases || self.registries.allows(place) || is_reached() {
            return Admission::OnOtherHosts;
        }
        self.ask_package_managers();
        if is_reached() { Admission::OnOtherHosts } else { Admission::Nowhere }
    }

    /// One that cannot answer names no host.
    fn ask_package_managers(&self) {
        let hosts = self.base.hosts();
        let mut asked = lock(&hosts.asked);
        for packages in self.languages.iter().filter(|packages| asked.insert(packages.names().title)) {
            let Some(Ok(answer)) = packages.registry_query().map(|query| self.base.ask(*packages, query)) else {
                continue;
            };
            let places = answer.lines().filter_map(|line| HostPort::of(&Url::parse(line.trim()).ok()?));
            places.for_each(|place| hosts.add(&place.to_string()));
        }
    }
}
