use crate::ecosystem::sources::Sources;

pub(super) struct NodeSources;

impl Sources for NodeSources {}
