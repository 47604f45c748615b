//! The `[evolve]` table.

use std::num::NonZeroU64;

use serde::Deserialize;

use super::Env;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EvolveSettings {
    /// The folder or the URL of the agent's own repository. The user's alone.
    pub repository: Option<String>,
    /// The `agent serve` that failed runs post their reflection to. The user's alone.
    pub report_to: Option<String>,
    pub build: Option<String>,
    /// What `build` makes.
    pub binary: Option<String>,
    /// The seconds that a parent or a child may take over one task.
    pub timeout: Option<NonZeroU64>,
}

impl EvolveSettings {
    pub(super) fn settle(user: Self, repository: Self, env: &Env) -> Self {
        let place = env.get("AGENT_EVOLVE_REPOSITORY").map(Into::into).or(user.repository);
        Self {
            repository: place.map(|place| super::home::expand(&place).to_string_lossy().into_owned()),
            report_to: env.get("AGENT_SERVE_URL").map(Into::into).or(user.report_to),
            build: repository.build.or(user.build),
            binary: repository.binary.or(user.binary),
            timeout: repository.timeout.or(user.timeout),
        }
    }
}
