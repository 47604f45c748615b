use crate::types::{Hole, Notice, Report, TreeId};

/// That a tree may be committed. Only the prover makes one, here or in the work stage of an Action.
pub(crate) struct Proof(Report);

impl Proof {
    pub fn with_hole(mut self, hole: Hole) -> Self {
        self.0.holes.push(hole);
        self
    }

    pub fn with_notice(mut self, notice: Notice) -> Self {
        self.0.notices.push(notice);
        self
    }

    /// The proof that another machine reports, if it is one, and is for `tree`.
    pub fn attested(report: Report, tree: &TreeId) -> Option<Self> {
        if report.tree == *tree && report.failure.is_none() { Some(Self(report)) } else { None }
    }

    pub fn report(&self) -> &Report {
        &self.0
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
    pub(super) fn of(report: Report) -> Self {
        if report.failure.is_some() { Self::Refuted(report) } else { Self::Proved(Proof(report)) }
    }
}
