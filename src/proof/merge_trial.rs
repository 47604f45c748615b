//! Whether a proved change is to blame for what goes wrong in its merge with a base that has moved on.

use crate::types::text::list;
use crate::types::{Evidence, MergeResult, Reason, Report, Result};

pub(crate) enum MergeTrial {
    Harmless(MergeResult),
    Red {
        /// With the output that shows it.
        failure: String,
        /// The tests or checks concerned.
        names: Vec<String>,
    },
}

impl MergeTrial {
    /// `of_base` gives the report on the new base alone. That and `merged` excuse the tests that fail on it.
    pub(super) fn of(own: &Report, merged: &Report, of_base: impl FnOnce() -> Result<Report>) -> Result<Self> {
        let tests = merged.tests.clone().unwrap_or_default();
        let failing = failing_checks(merged);
        if let Some(failure) = merged.failure.clone() {
            if !tests.broken.is_empty() {
                return Ok(Self::Red { failure, names: tests.broken });
            }
            let base = of_base()?;
            if base.failure.is_none() || failing_checks(&base).last() != failing.last() {
                return Ok(Self::Red { failure, names: failing });
            }
        }
        // The new base fails these too, but so did the old, and the change claims to mend them.
        let mut unmended = tests.still_failing;
        unmended.retain(|id| own.tests.as_ref().is_some_and(|tests| tests.fixed.contains(id)));
        if own.runner.is_none() && own.evidence == Some(Evidence::RedToGreen) {
            unmended.extend(merged.checks.iter().take(1).filter(|main| !main.passed).map(|main| main.command.clone()));
        }
        if !unmended.is_empty() {
            let failure = format!("These pass with the change alone, and fail in the merge: {}", list(&unmended, 10));
            return Ok(Self::Red { failure, names: unmended });
        }
        let is_new = |reason: Reason| reason != Reason::StillFailing && !own.reasons().contains(&reason);
        if let Some(hole) = merged.holes.iter().find(|hole| is_new(hole.reason)) {
            return Ok(Self::Red { failure: hole.to_string(), names: hole.names.clone() });
        }
        Ok(Self::Harmless(if failing.is_empty() { MergeResult::Passes } else { MergeResult::FailsLikeTheBase }))
    }
}

fn failing_checks(report: &Report) -> Vec<String> {
    report.checks.iter().filter(|check| !check.passed).map(|check| check.command.clone()).collect()
}
