use crate::ecosystem::sources::Sources;

pub(super) struct GoSources;

impl Sources for GoSources {}
