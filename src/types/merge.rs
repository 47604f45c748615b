use serde::{Deserialize, Serialize};

use super::TreeId;

/// What git makes of two commits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Merge {
    /// With conflict markers, where git has any to write.
    pub tree: TreeId,
    pub conflicts: Vec<String>,
}
