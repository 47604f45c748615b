//! The checkouts of one run, by their roles.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::containment::Containment;
use super::dependencies::Dependencies;
use super::lease::CheckoutLease;
use super::private_checkout::PrivateCheckout;
use super::role::Role;
use super::set_up_network::ReachedHosts;
use super::shared::Shared;
use crate::config::{Home, Rules, SandboxSettings};
use crate::ecosystem::all_packages;
use crate::git::{Store, remove};
use crate::index::Index;
use crate::types::{Cancel, CommitId, Context, Observer, Result, TreeId};

const WORKER: &str = "worker";

pub(crate) struct Workspace {
    pub store: Arc<Store>,
    /// The commit that the run starts from.
    pub base: CommitId,
    pub rules: Rules,
    pub index: Index,
    shared: Arc<Shared>,
    lease: CheckoutLease,
}

/// What a workspace is leased for.
pub(crate) struct Lease<'a> {
    pub store: &'a Arc<Store>,
    /// The folder of all checkouts.
    pub checkouts: &'a Path,
    pub base: &'a CommitId,
    pub rules: &'a Rules,
    /// What git ignores in the user's checkout.
    pub ignored: &'a [String],
    pub containment: &'a Arc<Containment>,
    pub observer: &'a Arc<dyn Observer>,
    /// Whether a worker could write to them, so that they neither come from another run nor go to one.
    pub is_for_a_worker: bool,
}

/// A checkout that costs nothing until it is opened.
pub(crate) struct CheckoutOpener {
    shared: Arc<Shared>,
    folder: PathBuf,
    role: Role,
}

impl CheckoutOpener {
    pub fn open(&self, cancel: &Cancel) -> Result<PrivateCheckout> {
        PrivateCheckout::open(&self.shared, self.folder.clone(), self.role, cancel)
    }
}

impl Workspace {
    pub fn lease(wanted: Lease<'_>) -> Result<Self> {
        let Lease { store, checkouts, base, rules, ignored, containment, observer, is_for_a_worker } = wanted;
        let key = store.repo.key();
        let folder = checkouts.join(if is_for_a_worker { format!("{key}.{WORKER}") } else { key });
        let lease = CheckoutLease::lease(&folder, is_for_a_worker)?;
        let base_tree = store.tree_of(base)?;
        let shared = Shared {
            store: Arc::clone(store),
            base: base.clone(),
            rules: rules.clone(),
            containment: Arc::clone(containment),
            dependencies: Arc::new(Dependencies::find(store, base, ignored, &rules.allowed_secret_files, &**observer)?),
            hosts: Arc::new(ReachedHosts::kept_in(&folder, rules.setup.as_deref(), &base_tree)),
            observer: Arc::clone(observer),
            folder: lease.dir.clone(),
            only_objects: None,
            base_tree,
        };
        Ok(Self::new(shared, lease, Index::new(store, &Home::index_beside(checkouts))))
    }

    /// Checkouts in which nothing shows any tree but the base's and `tree`. They are leased from a folder of their own,
    /// since the others hold what was built from changes.
    pub fn blind(&self, tree: &TreeId, rules: Rules) -> Result<Self> {
        let own = &*self.shared;
        let folder = self.lease.dir.parent().unwrap_or(&self.lease.dir);
        let lease = CheckoutLease::lease(&folder.with_added_extension("cross-check"), self.lease.is_for_one_use)?;
        let objects = lease.empty_folder("objects")?;
        self.store.copy_only(&self.base, tree, &objects)?;
        let shared = Shared {
            hosts: Arc::new(ReachedHosts::kept_in(folder, rules.setup.as_deref(), &own.base_tree)),
            folder: lease.dir.clone(),
            only_objects: Some(objects),
            rules,
            ..own.clone()
        };
        Ok(Self::new(shared, lease, self.index.clone()))
    }

    fn new(shared: Shared, lease: CheckoutLease, index: Index) -> Self {
        let store = Arc::clone(&shared.store);
        Self { store, base: shared.base.clone(), rules: shared.rules.clone(), index, shared: Arc::new(shared), lease }
    }

    /// Whether it was made by [`Self::blind`].
    pub fn is_blind(&self) -> bool {
        self.shared.only_objects.is_some()
    }

    pub fn observer(&self) -> &Arc<dyn Observer> {
        &self.shared.observer
    }

    /// Whether `sandbox.ports` works here.
    pub fn reaches_ports(&self) -> bool {
        self.shared.containment.has_ports()
    }

    /// Whether the base has a lockfile, or could need its first.
    pub fn has_lockfiles(&self) -> bool {
        let is_locked = |path: &String| {
            all_packages().map(|packages| packages.names()).any(|names| {
                names.is_lockfile(path)
                    || names.lockfile(names.lockfile_of_sources).is_some_and(|it| it.is_made_from(path))
            })
        };
        self.shared.dependencies.base_manifests.iter().any(is_locked)
    }

    pub fn sandbox_settings(&self) -> &SandboxSettings {
        &self.shared.containment.settings
    }

    pub fn checkout(&self, role: Role, cancel: &Cancel) -> Result<PrivateCheckout> {
        PrivateCheckout::open(&self.shared, self.folder(role), role, cancel)
    }

    pub fn opener(&self, role: Role) -> CheckoutOpener {
        CheckoutOpener { shared: Arc::clone(&self.shared), folder: self.folder(role), role }
    }

    /// For a second checkout of the proof, which gets none of the packages that the user has installed.
    pub fn opener_for_a_fresh_install(&self) -> CheckoutOpener {
        let dependencies = Arc::new(self.shared.dependencies.for_a_fresh_install());
        let shared = Arc::new(Shared { dependencies, ..Shared::clone(&self.shared) });
        CheckoutOpener { shared, folder: self.lease.dir.join("fresh"), role: Role::Proof }
    }

    pub fn folder(&self, role: Role) -> PathBuf {
        self.lease.dir.join(match role {
            Role::Work => "work",
            Role::Worker => WORKER,
            Role::Proof => "proof",
            Role::Trial => "trial",
            Role::Base => "base",
            Role::Survey => "survey",
            Role::Servers => "servers",
        })
    }

    /// Leaves nothing but the worker's own checkout. Every other has to be opened again.
    pub fn remove_what_a_worker_could_have_changed(&self) -> Result<()> {
        let remove_others = || {
            for entry in std::fs::read_dir(&self.lease.dir)? {
                let path = entry?.path();
                if path.file_prefix() != Some(WORKER.as_ref()) {
                    remove(&path)?;
                }
            }
            std::io::Result::Ok(())
        };
        remove_others().context("remove the checkouts that the worker could have changed")
    }

    /// A folder beside the checkouts, which no command can reach.
    pub fn empty_folder(&self, name: &str) -> Result<PathBuf> {
        self.lease.empty_folder(name)
    }
}
