//! What only the user may say about models.

use super::Env;
use crate::types::Options;

pub(super) fn fallbacks(options: &Options, env: &Env, configured: Vec<String>) -> Vec<String> {
    match env.get("AGENT_FALLBACK") {
        _ if !options.fallbacks.is_empty() => options.fallbacks.clone(),
        Some(list) => list.split(',').map(str::trim).filter(|spec| !spec.is_empty()).map(Into::into).collect(),
        None => configured,
    }
}
