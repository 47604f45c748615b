/// What a checkout is for. Each role has a folder of its own, and none can write to another's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Where the model works.
    Work,
    /// Where another agent works. Only the tree that it leaves is taken from there.
    Worker,
    /// Where the deciding checks run, so that nothing the model left lying about can make them pass.
    Proof,
    /// Where the model tries a few tests while the proof's checkout is busy. It decides nothing.
    Trial,
    /// The base commit, whose hooks judge the model.
    Base,
    /// Where the project's own commits are tested to make tasks of them. What they install and compile is kept.
    Survey,
    /// The base commit again, where the repository's own MCP servers run.
    Servers,
}

impl Role {
    pub(super) fn is_for_work(self) -> bool {
        matches!(self, Self::Work | Self::Worker | Self::Trial)
    }
}
