//! What the checkouts of a run have in common.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::containment::Containment;
use super::dependencies::Dependencies;
use super::files::digest;
use super::hook_environments::HookEnvironments;
use super::manifests::Manifests;
use super::plan::{Plan, Planner};
use super::set_up_network::ReachedHosts;
use super::stored_tree::StoredTree;
use crate::config::Rules;
use crate::ecosystem::all_packages;
use crate::ecosystem::packages::Variables;
use crate::ecosystem::tree::TreeFiles;
use crate::git::Store;
use crate::process::Shell;
use crate::types::{CommitId, Observer, Result, TreeId};

#[derive(Clone)]
pub(super) struct Shared {
    pub store: Arc<Store>,
    pub base: CommitId,
    pub base_tree: TreeId,
    pub rules: Rules,
    pub containment: Arc<Containment>,
    pub dependencies: Arc<Dependencies>,
    pub hosts: Arc<ReachedHosts>,
    pub observer: Arc<dyn Observer>,
    /// The leased folder, in which they all lie.
    pub folder: PathBuf,
    /// The only git objects that commands may read, where the others would show a change.
    pub only_objects: Option<PathBuf>,
}

impl Shared {
    pub fn hook_environments(&self) -> HookEnvironments {
        HookEnvironments { folder: self.folder.join("pre-commit") }
    }

    /// Changes when something outside the tree does that can change a verdict.
    pub fn fingerprint(&self) -> String {
        let Containment { backend, settings, .. } = &*self.containment;
        let network = (settings.network, &settings.ports, &settings.hosts);
        let sandbox = (backend, network, &settings.read, &settings.write, &settings.variables);
        let Rules { setup, installs_nothing, withheld, .. } = &self.rules;
        digest(&(self.dependencies.fingerprint(), setup, installs_nothing, withheld, sandbox))
    }

    pub fn manifests(&self, files: TreeFiles<'_>) -> Result<Manifests> {
        Manifests::read(files, &self.store, &self.base_tree, &self.dependencies.base_manifests)
    }

    /// What is installed can be used again while this stays the same.
    pub fn install_key(&self, manifests: &Manifests) -> String {
        let inputs = if self.rules.setup.is_some() { digest(manifests) } else { manifests.digest_of_install_inputs() };
        digest(&(self.fingerprint(), inputs))
    }

    /// For a `checkout` that holds `files`, and in which `lines` are about to run.
    pub fn plan(
        &self,
        checkout: &Path,
        files: TreeFiles<'_>,
        changed: &[String],
        manifests: &Manifests,
        lines: &[&str],
    ) -> Result<Plan> {
        let Self { rules, dependencies, store, base_tree, .. } = self;
        let base = StoredTree::open(store, base_tree)?;
        let base_files = base.files();
        let variables = &self.users_variables();
        let planner = Planner { rules, files, base_files, changed, manifests, checkout, dependencies, variables };
        let mut plan = planner.plan(lines);
        // A guess stands in for a step that people take by hand. Nobody takes one that the base can do without.
        if plan.guesses_a_build() {
            let manifests = &self.manifests(base_files)?;
            if !(Planner { files: base_files, changed: &[], manifests, ..planner }).plan(lines).guesses_a_build() {
                plan.builds.retain(|step| !step.is_guessed || step.is_run_by_ci);
            }
        }
        Ok(plan)
    }

    fn users_variables(&self) -> Variables {
        if self.containment.is_native() { Shell::inherited() } else { Variables::new() }
    }

    /// As [`Self::users_variables`], before they are redirected to a checkout.
    pub fn variables_for_commands(&self, checkout: &Path) -> Variables {
        let mut variables = self.users_variables();
        if self.dependencies.is_fresh {
            all_packages().for_each(|packages| {
                packages.leave_outside_packages(&self.dependencies.root, checkout, &mut variables)
            });
        }
        variables
    }
}
