use super::unpinned::{Measured, Proved};
use crate::types::{CrossCheck, Dispute, Hole, MovedBase, Notice, Reason, Report, TreeId};

/// That a tree may be committed. Only the prover makes one, here or in the work stage of an Action.
pub(crate) struct Proof {
    report: Report,
    pub(super) proved: Proved,
}

impl Proof {
    pub fn with_hole(mut self, hole: Hole) -> Self {
        self.report.holes.push(hole);
        self
    }

    pub fn with_notice(mut self, notice: Notice) -> Self {
        self.report.notices.push(notice);
        self
    }

    pub fn with_cross_check(mut self, found: CrossCheck) -> Self {
        if !found.disputed.is_empty() {
            let why = "These tests, which a cross-check wrote from the task alone, fail with the change";
            self.report.holes.push(Hole::new(Reason::Disputed, why, found.disputed.keys().cloned().collect()));
        }
        self.report.cross_check = Some(found);
        self
    }

    pub fn with_earlier_dispute(mut self, dispute: Dispute) -> Self {
        let why = "These tests, which an earlier run's cross-check wrote, are still not seen to pass";
        self.report.holes.push(Hole::new(Reason::Disputed, why, dispute.failures.keys().cloned().collect()));
        self.report.earlier_disputes.push(dispute);
        self
    }

    pub fn with_unaccepted_edits(mut self, why: &str, names: Vec<String>) -> Self {
        self.report.allowed_edits.retain(|name| !names.contains(name));
        self.with_hole(Hole::new(Reason::TestsEdited, why, names))
    }

    pub fn with_moved_base(mut self, moved: Option<MovedBase>) -> Self {
        self.report.moved_base = moved;
        self
    }

    pub(super) fn with_measured(self, Measured { unpinned, unmeasured }: Measured) -> Self {
        Self { report: Report { unpinned, unmeasured, ..self.report }, ..self }
    }

    /// The proof that another machine reports, if it is one, and is for `tree`.
    pub fn attested(report: Report, tree: &TreeId) -> Option<Self> {
        if report.tree == *tree && report.failure.is_none() {
            Some(Self { report, proved: Proved::default() })
        } else {
            None
        }
    }

    pub fn report(&self) -> &Report {
        &self.report
    }
}

pub(crate) enum Finding {
    Proved(Proof),
    /// The report has a failure.
    Refuted(Report),
    /// The pre-commit hook made this tree of it, which has yet to pass the gate.
    Reformatted(TreeId),
}

impl Finding {
    pub(super) fn of(report: Report, proved: Proved) -> Self {
        if report.failure.is_some() { Self::Refuted(report) } else { Self::Proved(Proof { report, proved }) }
    }
}
