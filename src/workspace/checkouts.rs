//! The checkouts of one run, by their roles.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::containment::Containment;
use super::dependencies::Dependencies;
use super::lease::CheckoutLease;
use super::private_checkout::{CheckoutPlan, PrivateCheckout};
use crate::config::{Home, Rules};
use crate::git::{Store, remove};
use crate::index::Index;
use crate::sandbox::Backend;
use crate::types::{Cancel, CommitId, Context, Observer, Result};

/// What a checkout is for. Each role has a folder of its own, and none can write to another's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Where the model works.
    Work,
    /// Where the deciding checks run, so that nothing the model left lying about can make them pass.
    Proof,
    /// The base commit, whose hooks judge the model.
    Base,
    /// The base commit again, where the repository's own MCP servers run.
    Servers,
}

pub(crate) struct Workspace {
    pub store: Arc<Store>,
    /// The commit that the run starts from.
    pub base: CommitId,
    pub rules: Rules,
    pub index: Index,
    containment: Arc<Containment>,
    observer: Arc<dyn Observer>,
    lease: CheckoutLease,
    dependencies: Arc<Dependencies>,
}

impl Workspace {
    pub fn lease(
        store: Arc<Store>,
        checkouts: &Path,
        base: &CommitId,
        rules: &Rules,
        containment: &Arc<Containment>,
        observer: &Arc<dyn Observer>,
    ) -> Result<Self> {
        let lease = CheckoutLease::lease(&checkouts.join(store.repo.key()))?;
        let dependencies = Arc::new(Dependencies::find(&store, base, &rules.allowed_secret_files, &**observer)?);
        Ok(Self {
            dependencies,
            index: Index::new(&store, &Home::index_beside(checkouts)),
            store,
            base: base.clone(),
            rules: rules.clone(),
            containment: Arc::clone(containment),
            observer: Arc::clone(observer),
            lease,
        })
    }

    /// Whether `sandbox.ports` works here.
    pub fn reaches_ports(&self) -> bool {
        matches!(self.containment.backend, Backend::Namespaces | Backend::Seatbelt)
    }

    pub fn checkout(&self, role: Role, cancel: &Cancel) -> Result<PrivateCheckout> {
        let plan = CheckoutPlan {
            dir: self.folder(role),
            runs_tests: role == Role::Proof,
            store: &self.store,
            base: &self.base,
            rules: &self.rules,
            containment: &self.containment,
            dependencies: &self.dependencies,
            observer: &self.observer,
        };
        PrivateCheckout::open(plan, cancel)
    }

    pub fn folder(&self, role: Role) -> PathBuf {
        self.lease.dir.join(match role {
            Role::Work => "work",
            Role::Proof => "proof",
            Role::Base => "base",
            Role::Servers => "servers",
        })
    }

    /// A folder beside the checkouts, which no command can reach.
    pub fn empty_folder(&self, name: &str) -> Result<PathBuf> {
        let dir = self.lease.dir.join(name);
        remove(&dir).and_then(|()| std::fs::create_dir_all(&dir)).context(format!("create {}", dir.display()))?;
        Ok(dir)
    }
}
